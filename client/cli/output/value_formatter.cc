#include "client/cli/output/value_formatter.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "client/cli/output/numbers.h"
#include "client/cli/output/units.h"

namespace traceq::cli {

Cell ValueFormatter::FormatValue(const v1::Field& field, uint64_t type_number,
                                 uint64_t bits) {
  const v1::Type& type = schema_.type(type_number);
  switch (type.reading()) {
    case v1::READING_NONE:
      return FormatNone();
    case v1::READING_SIGNED:
      if (static_cast<int64_t>(bits) < 0) {
        return FormatInteger(-bits, true, type.bits());
      }
      return FormatInteger(bits, false, type.bits());
    case v1::READING_NEGATIVE:
      return FormatInteger(bits, true, type.bits());
    case v1::READING_FLOATING:
      return FormatFloat(type, bits);
    case v1::READING_TIME:
      return bits == wire::kNone ? FormatNone() : FormatTime(bits);
    case v1::READING_STRING:
    case v1::READING_REFERENCE:
      if (bits == wire::kNone) return FormatNone();
      return FormatNameOrLabel(field, type_number, bits);
    case v1::READING_ENUM:
    case v1::READING_FLAGS:
    case v1::READING_TYPE_TAG:
      return FormatNameOrLabel(field, type_number, bits);
    case v1::READING_DURATION:
      if (format_ != Format::kTable || bits == wire::kNone) {
        return FormatId(bits);
      }
      long_scratch_ =
          FormatDuration(bits, schema_.header().trace().ticks_per_second());
      return {long_scratch_};
    case v1::READING_OPTIONAL:
      if (bits == wire::kNone) return FormatNone();
      return FormatInteger(bits, false, type.bits());
    default:
      return FormatInteger(bits, false, type.bits());
  }
}

Cell ValueFormatter::FormatInteger(uint64_t magnitude, bool is_negative,
                                   uint32_t bit_width) {
  const bool is_quoted = format_ == Format::kJsonl && bit_width > 32;
  char* end = scratch_.data();
  if (is_quoted) *end++ = '"';
  if (is_negative) *end++ = '-';
  end = WriteInteger(magnitude, end);
  if (is_quoted) *end++ = '"';
  return GetScratchCell(end);
}

// JSON has no literal for these values, so it gets strings.
Cell ValueFormatter::FormatNonFinite(double value) const {
  const bool is_json = format_ == Format::kJsonl;
  if (std::isnan(value)) return {is_json ? R"("NaN")" : "NaN"};
  if (value > 0) return {is_json ? R"("Infinity")" : "Infinity"};
  return {is_json ? R"("-Infinity")" : "-Infinity"};
}

Cell ValueFormatter::FormatFloat(const v1::Type& type, uint64_t bits) {
  constexpr int kRoundedDigits = 4;
  const double value = wire::ToDouble(type, bits);
  if (!std::isfinite(value)) return FormatNonFinite(value);
  char* const out = scratch_.data();
  if (round_floats_) {
    return GetScratchCell(std::to_chars(out, out + scratch_.size(), value,
                                        std::chars_format::general,
                                        kRoundedDigits)
                              .ptr);
  }
  if (type.bits() == 32) {
    return GetScratchCell(WriteShortestFloat(static_cast<float>(value), out));
  }
  return GetScratchCell(WriteShortestFloat(value, out));
}

Cell ValueFormatter::FormatTime(uint64_t ticks) {
  constexpr uint64_t kNanosecondsPerSecond = 1'000'000'000;
  if (format_ != Format::kTable) return FormatInteger(ticks, false, 64);
  const v1::TraceSummary& trace = schema_.header().trace();
  const uint64_t ticks_per_second =
      std::max<uint64_t>(1, trace.ticks_per_second());
  const bool is_before_begin = ticks < trace.begin();
  const uint64_t offset_ticks =
      is_before_begin ? trace.begin() - ticks : ticks - trace.begin();
  uint64_t seconds = offset_ticks / kNanosecondsPerSecond;
  uint64_t nanoseconds = offset_ticks % kNanosecondsPerSecond;
  if (ticks_per_second != kNanosecondsPerSecond) {
    seconds = offset_ticks / ticks_per_second;
    const absl::uint128 fraction_ticks = offset_ticks % ticks_per_second;
    nanoseconds = static_cast<uint64_t>(fraction_ticks * kNanosecondsPerSecond /
                                        ticks_per_second);
  }
  char* end = scratch_.data();
  if (is_before_begin) *end++ = '-';
  end = WriteInteger(seconds, end);
  *end++ = '.';
  end = WritePaddedInteger(nanoseconds, 9, end);
  *end++ = 's';
  return GetScratchCell(end);
}

Cell ValueFormatter::FormatNameOrLabel(const v1::Field& field, uint64_t type,
                                       uint64_t bits) {
  const v1::Reading reading = schema_.type(type).reading();
  const bool is_name =
      reading == v1::READING_STRING || reading == v1::READING_REFERENCE;
  const auto [entry, is_new] = name_cache_.try_emplace(
      {is_name ? type : reinterpret_cast<uintptr_t>(&field), bits});
  if (!is_new) return entry->second;
  std::string text = is_name ? std::string(schema_.Name(type, bits))
                             : schema_.Label(field, bits);
  if (text.empty() && reading == v1::READING_REFERENCE) {
    text = absl::StrCat("#", bits);
  }
  entry->second = escape_(text);
  return entry->second;
}

}  // namespace traceq::cli
