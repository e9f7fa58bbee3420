// The keywords and parts of every OTF record type.

#ifndef STORAGE_IMPORT_OTF_GRAMMAR_H_
#define STORAGE_IMPORT_OTF_GRAMMAR_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "storage/model/kinds.h"

namespace traceq::otf {

enum class FileType {
  kDefinitions,
  kEvents,
  kSnapshots,
  kStatistics,
  kMarkers
};
inline constexpr size_t kFileTypeCount = 5;

// Keywords are identified by a hash, which is computed incrementally while the
// line is parsed.
constexpr uint64_t ExtendHash(uint64_t hash, char letter) {
  return hash * 0x0000'0100'0000'01B3 + static_cast<uint8_t>(letter);
}
constexpr uint64_t HashKeyword(absl::string_view keyword) {
  uint64_t hash = 0;
  for (const char letter : keyword) hash = ExtendHash(hash, letter);
  return hash;
}

// The values are the characters that denote the types in the grammar's tables.
enum class PartType : char {
  kNumber = '#',
  kNumberAfterDot = '.',
  kString = '$',
  kArray = '*',
  kHexBytes = '%',
};

// The grammar of one record type.
struct Syntax {
  struct Part {
    // Keyword hashes; 0 for a value without a keyword.
    std::array<uint64_t, 3> keywords;
    PartType type;
    bool is_optional;
  };

  Kind kind;  // The model's kind that the record is translated to.
  std::vector<Part> parts;
  bool has_source;  // Whether the last part is a source code location token.
};

// Keyed by the hash of the keyword that starts a line.
using KeywordTable = absl::flat_hash_map<uint64_t, Syntax>;

// Returns the records that a file of `type` may contain.
[[gnu::noinline]] const KeywordTable& GetKeywordTable(FileType type);

}  // namespace traceq::otf

#endif  // STORAGE_IMPORT_OTF_GRAMMAR_H_
