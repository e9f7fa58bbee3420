#include "storage/query/series/series_selection.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/query/series/metrics.h"

namespace traceq {
namespace {

absl::StatusOr<absl::uint128> ParseModulus(absl::string_view text) {
  if (text.empty()) return absl::uint128(0);
  absl::string_view digits = text;
  const bool is_power = absl::ConsumePrefix(&digits, "2^");
  const absl::uint128 max_number = is_power ? 64 : absl::uint128(1) << 64;
  absl::uint128 number = 0;
  if (!absl::SimpleAtoi(digits, &number) || number == 0 ||
      number > max_number) {
    return MakeInvalidValueError(
        "modulus", "must be an integer in [1, 2^64], or 2^N with N in [1, 64]",
        text);
  }
  return is_power ? absl::uint128(1) << static_cast<int>(number) : number;
}

absl::StatusOr<std::optional<uint64_t>> ParseMode(absl::string_view text) {
  if (text.empty()) return std::nullopt;
  if (text == "absolute") return enums::kAbsolute | enums::kUntilNext;
  if (text == "accumulated") return enums::kAccumulated | enums::kSinceStart;
  if (text == "relative") return enums::kRelative | enums::kSinceLast;
  std::string requirement = "must be one of absolute, accumulated, relative";
  for (const auto& [mode, name] : enums::ParseNames(enums::kMetricMode)) {
    if (name == text) return mode;
    absl::StrAppend(&requirement, ", ", name);
  }
  return MakeInvalidValueError("mode", requirement, text);
}

}  // namespace

absl::StatusOr<SeriesSelection> SeriesSelection::Resolve(
    const Index& trace, const SeriesRequest& request,
    const Selection& selection) {
  SeriesSelection resolved;
  resolved.is_from_log = request.log != nullptr;
  resolved.index = resolved.is_from_log ? request.log : &trace;
  resolved.range = selection.GetClippedRange(trace);
  resolved.transform = request.transform;
  ASSIGN_OR_RETURN(resolved.modulus, ParseModulus(request.modulus));
  ASSIGN_OR_RETURN(resolved.mode, ParseMode(request.mode));
  if (resolved.is_from_log) {
    ASSIGN_OR_RETURN(resolved.clock_mapping,
                     ClockMapping::Create(trace, *request.log, request.start));
  } else if (!request.start.empty()) {
    return AttachDetails(
        absl::InvalidArgumentError(
            absl::StrCat("start is a time on a sensor log's clock and requires "
                         "log, got start=",
                         request.start)),
        {.reason = error_reasons::kMissingValue, .field = "log"});
  }
  // The trace's locations do not apply to a log.
  ASSIGN_OR_RETURN(
      resolved.entries,
      ResolveSeries(*resolved.index, request.metric,
                    resolved.is_from_log ? Selection() : selection));
  return resolved;
}

}  // namespace traceq
