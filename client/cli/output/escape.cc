#include "client/cli/output/escape.h"

#include <utf8.h>

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <format>
#include <iterator>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace traceq::cli {
namespace {

std::u32string DecodeUtf8(absl::string_view text) {
  std::string valid_utf8;
  utf8::unchecked::replace_invalid(text.begin(), text.end(),
                                   std::back_inserter(valid_utf8));
  std::u32string code_points;
  utf8::unchecked::utf8to32(valid_utf8.begin(), valid_utf8.end(),
                            std::back_inserter(code_points));
  return code_points;
}

bool IsPlainAscii(absl::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

// Returns the longest prefix of the escaped `text` that is at most `max_width`
// columns wide. `text` must be wider than that.
absl::string_view GetFittingPrefix(absl::string_view text, size_t max_width) {
  absl::string_view prefix;
  while (true) {
    const char* end = text.data() + prefix.size();
    utf8::unchecked::next(end);
    const absl::string_view longer_prefix = text.substr(0, end - text.data());
    if (GetTerminalWidth(longer_prefix) > max_width) return prefix;
    prefix = longer_prefix;
  }
}

// Like GetFittingPrefix(), for the end of `text`.
absl::string_view GetFittingSuffix(absl::string_view text, size_t max_width) {
  absl::string_view suffix;
  while (true) {
    const char* begin = text.data() + text.size() - suffix.size();
    utf8::unchecked::prior(begin);
    const absl::string_view longer_suffix = text.substr(begin - text.data());
    if (GetTerminalWidth(longer_suffix) > max_width) return suffix;
    suffix = longer_suffix;
  }
}

}  // namespace

std::string EscapeForTerminal(absl::string_view text) {
  if (IsPlainAscii(text)) return std::string(text);
  std::string escaped;
  for (const uint32_t code_point : DecodeUtf8(text)) {
    if (code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0)) {
      escaped += std::format("\\x{:02x}", code_point);
    } else if ((code_point >= 0x2028 && code_point <= 0x202E) ||
               (code_point >= 0x2066 && code_point <= 0x2069)) {
      escaped += std::format("\\u{:04x}", code_point);
    } else {
      utf8::unchecked::append(code_point, std::back_inserter(escaped));
    }
  }
  return escaped;
}

size_t GetTerminalWidth(absl::string_view text) {
  if (IsPlainAscii(text)) return text.size();
  static auto* const kUtf8Locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous_locale = uselocale(kUtf8Locale);
  size_t width = 0;
  for (const char32_t code_point : DecodeUtf8(text)) {
    width += std::abs(wcwidth(static_cast<wchar_t>(code_point)));
  }
  uselocale(previous_locale);
  return width;
}

std::string FitForTerminal(absl::string_view text, size_t max_width) {
  constexpr absl::string_view kEllipsis = "..";
  std::string escaped = EscapeForTerminal(text);
  if (GetTerminalWidth(escaped) <= max_width) return escaped;
  const size_t available_width =
      max_width - std::min(max_width, kEllipsis.size());
  const size_t suffix_width = available_width / 3;
  return absl::StrCat(GetFittingPrefix(escaped, available_width - suffix_width),
                      kEllipsis.substr(0, max_width),
                      GetFittingSuffix(escaped, suffix_width));
}

std::string FitForXml(absl::string_view text, size_t max_width) {
  // XML cannot represent U+FFFE or U+FFFF, so both become U+FFFD.
  return absl::StrReplaceAll(FitForTerminal(text, max_width),
                             {{"&", "&amp;"},
                              {"<", "&lt;"},
                              {">", "&gt;"},
                              {"\"", "&quot;"},
                              {"\uFFFE", "\uFFFD"},
                              {"\uFFFF", "\uFFFD"}});
}

std::string EscapeForCsv(absl::string_view text) {
  const size_t first_non_space = text.find_first_not_of(' ');
  const bool is_formula = first_non_space != absl::string_view::npos &&
                          absl::StrContains("=+-@\t\r", text[first_non_space]);
  std::string cell = absl::StrCat(is_formula ? "'" : "", text);
  if (cell.find_first_of(",;\"\r\n\t") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

std::string EscapeForJson(absl::string_view text) {
  return nlohmann::json(std::string(text))
      .dump(-1, ' ', /*ensure_ascii=*/true,
            nlohmann::json::error_handler_t::replace);
}

}  // namespace traceq::cli
