// A table-driven parser for the lines of OTF files.

#ifndef STORAGE_IMPORT_OTF_SYNTAX_H_
#define STORAGE_IMPORT_OTF_SYNTAX_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "storage/import/otf/grammar.h"
#include "storage/model/record_batch.h"

namespace traceq::otf {

// One parsed record. `texts` point into the input line.
struct Line {
  // Indexed by part; 0 or empty for an absent part.
  std::array<uint64_t, 10> numbers;
  std::array<absl::string_view, 10> texts;
  std::vector<uint64_t> array;
  const Syntax* syntax;
};

enum class ParseResult { kRecord, kKeyValue, kBlank, kUnknown, kMalformed };

// Parses the line at `next`, which must not be a time or process line, into
// `line` and advances `next` past it. A key-value line is appended to
// `attributes`.
ParseResult ParseLine(FileType type, const char*& next, Line& line,
                      std::vector<Attribute>& attributes);

// Advances `next` past the next newline. Returns false if it skipped anything
// other than whitespace.
bool SkipToNextLine(const char*& next);

// Fills `row` from `line`, whose parts map to its kind's fields. The source
// code location is omitted.
void ToRow(const Line& line, Row& row);

// Returns the model's type for the `type_code` of an OTF key-value pair, or
// kNone if it is unknown.
Type GetKeyType(uint64_t type_code);

}  // namespace traceq::otf

#endif  // STORAGE_IMPORT_OTF_SYNTAX_H_
