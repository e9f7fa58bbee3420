#ifndef STORAGE_BASE_NAME_SUGGESTER_H_
#define STORAGE_BASE_NAME_SUGGESTER_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace traceq {

// Collects the names most similar to an unknown name, `input`, for an error
// message.
class NameSuggester {
 public:
  explicit NameSuggester(absl::string_view input);

  // Makes `name` eligible for suggestion if the input is within a small edit
  // distance of `match_text` or is a substring of it, ignoring case.
  void AddCandidate(absl::string_view name, absl::string_view match_text);
  void AddCandidate(absl::string_view name) { AddCandidate(name, name); }

  // Returns an error message suffix such as `; did you mean "a" or "b"?`, or an
  // empty string if no candidate is similar.
  std::string FormatSuggestions() const;

 private:
  const std::string input_;
  // (distance, name) pairs in ascending order.
  std::vector<std::pair<size_t, std::string>> suggestions_;
};

}  // namespace traceq

#endif  // STORAGE_BASE_NAME_SUGGESTER_H_
