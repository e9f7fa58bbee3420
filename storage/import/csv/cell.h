// Parses CSV cells in the number formats that spreadsheets and tools write.

#ifndef STORAGE_IMPORT_CSV_CELL_H_
#define STORAGE_IMPORT_CSV_CELL_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "storage/model/types.h"

namespace traceq::csv {

struct Cell {
  // kMissing is a placeholder for a missing value, such as "n/a".
  enum class Content { kEmpty, kMissing, kNumber, kText };

  static Cell Parse(absl::string_view text);
  // Like Parse(), but without the fast path for plain decimal numbers.
  static Cell ParseGeneral(absl::string_view text);

  // Returns the bit pattern of the number as `type`, or nullopt if `type`
  // cannot represent it. `decimal_separator` is '.' or ','; the other of the
  // two is the thousands separator.
  std::optional<uint64_t> ToBits(Type type, char decimal_separator) const;

  Content content = Content::kText;
  std::string number = {};      // With points and commas, but without spaces.
  absl::string_view unit = {};  // The text after the number.
  // The decimal separator that the number implies, such as ',' for "0,5" and
  // '.' for "1,234,567"; otherwise 0.
  char definite_separator = 0;
  // The separator in a number such as "1,234", where it may be a decimal or a
  // thousands separator; otherwise 0.
  char ambiguous_separator = 0;
};

}  // namespace traceq::csv

#endif  // STORAGE_IMPORT_CSV_CELL_H_
