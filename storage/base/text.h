#ifndef STORAGE_BASE_TEXT_H_
#define STORAGE_BASE_TEXT_H_

#include <string_view>

#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace traceq {

// Removes the UTF-8 byte-order mark that Windows programs write at the start of
// a file.
inline absl::string_view StripByteOrderMark(absl::string_view text) {
  return absl::StripPrefix(text, "\xEF\xBB\xBF");
}

// Debian's Abseil has its own string_view, which std::format does not accept.
inline std::string_view ToStdStringView(absl::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace traceq

#endif  // STORAGE_BASE_TEXT_H_
