// Escapes untrusted text from a trace so that no output format interprets it.
// Input must be valid UTF-8.

#ifndef CLIENT_CLI_OUTPUT_ESCAPE_H_
#define CLIENT_CLI_OUTPUT_ESCAPE_H_

#include <string>

#include "absl/strings/string_view.h"

namespace traceq::cli {

// Replaces control characters, line and paragraph separators and bidirectional
// formatting characters with escapes such as \x1b or \u202e.
std::string EscapeForTerminal(absl::string_view text);
// Returns the width of already escaped `text`, in terminal columns.
size_t GetTerminalWidth(absl::string_view text);

// Escapes `text` for a terminal, and replaces its middle with ".." if it is
// wider than `max_width` columns.
std::string FitForTerminal(absl::string_view text, size_t max_width);

// Like FitForTerminal(), and also escapes for XML text and attribute values.
std::string FitForXml(absl::string_view text, size_t max_width);

// Quotes `text` if necessary, and prefixes an apostrophe if a spreadsheet would
// interpret it as a formula.
std::string EscapeForCsv(absl::string_view text);

// Returns an ASCII-only JSON string literal, including its quotes.
std::string EscapeForJson(absl::string_view text);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_ESCAPE_H_
