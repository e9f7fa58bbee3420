#include "storage/base/name_suggester.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace traceq {
namespace {

constexpr size_t kMaxSuggestions = 3;
constexpr size_t kMaxInputBytes = 256;

// An insertion, deletion, substitution or adjacent transposition costs 1.
size_t ComputeEditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> second_previous_row(b.size() + 1);
  std::vector<size_t> previous_row(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    second_previous_row.swap(previous_row);
    previous_row.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substitution_cost = a[i - 1] == b[j - 1] ? 0 : 1;
      row[j] = std::min({previous_row[j] + 1, row[j - 1] + 1,
                         previous_row[j - 1] + substitution_cost});
      const bool is_transposition =
          i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (is_transposition) {
        row[j] = std::min(row[j], second_previous_row[j - 2] + 1);
      }
    }
  }
  return row.back();
}

// Returns the edit distance if it is small for the length of `input`, or else
// the number of additional bytes if `candidate` contains `input`.
std::optional<size_t> MeasureDistance(absl::string_view input,
                                      absl::string_view candidate) {
  constexpr size_t kMaxEditDistance = 3;
  constexpr size_t kMinSubstringBytes = 3;
  const size_t max_distance =
      std::min(kMaxEditDistance, (input.size() + 1) / 3);
  const size_t length_difference = std::max(candidate.size(), input.size()) -
                                   std::min(candidate.size(), input.size());
  if (length_difference <= max_distance) {
    const size_t distance = ComputeEditDistance(input, candidate);
    if (distance <= max_distance) return distance;
  }
  if (input.size() >= kMinSubstringBytes &&
      absl::StrContains(candidate, input)) {
    return length_difference;
  }
  return std::nullopt;
}

}  // namespace

NameSuggester::NameSuggester(absl::string_view input)
    : input_(absl::AsciiStrToLower(input.substr(0, kMaxInputBytes))) {}

void NameSuggester::AddCandidate(absl::string_view name,
                                 absl::string_view match_text) {
  const std::optional<size_t> distance =
      MeasureDistance(input_, absl::AsciiStrToLower(match_text));
  if (!distance) return;
  name = name.substr(0, kMaxInputBytes);
  const auto existing = std::ranges::find(
      suggestions_, name,
      [](const auto& entry) { return absl::string_view(entry.second); });
  if (existing == suggestions_.end()) {
    suggestions_.emplace_back(*distance, name);
  } else {
    existing->first = std::min(existing->first, *distance);
  }
  std::ranges::sort(suggestions_);
  if (suggestions_.size() > kMaxSuggestions) suggestions_.pop_back();
}

std::string NameSuggester::FormatSuggestions() const {
  if (suggestions_.empty()) return "";
  std::string text = "; did you mean ";
  for (size_t i = 0; i < suggestions_.size(); ++i) {
    const bool is_last = i + 1 == suggestions_.size();
    if (i > 0) text += is_last ? " or " : ", ";
    absl::StrAppend(&text, "\"", suggestions_[i].second, "\"");
  }
  return text + "?";
}

}  // namespace traceq
