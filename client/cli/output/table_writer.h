#ifndef CLIENT_CLI_OUTPUT_TABLE_WRITER_H_
#define CLIENT_CLI_OUTPUT_TABLE_WRITER_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/cli/output/output.h"

namespace traceq::cli {

enum class Format { kTable, kCsv, kJsonl };

// A value that is formatted and escaped for the output format. Does not own
// `text`.
struct Cell {
  absl::string_view text;
  size_t width = text.size();  // In terminal columns.
};

// A Cell that owns its text.
struct OwnedCell {
  // NOLINTNEXTLINE(google-explicit-constructor): like string to string_view.
  operator Cell() const { return {text, width}; }

  std::string text;
  size_t width = text.size();
};

// Streams rows of cells as an aligned table, CSV or JSON Lines.
class TableWriter {
 public:
  struct Column {
    std::string name;
    bool is_number = false;
    // A detail column is present in only some rows. A table prints it as
    // name=value after the regular columns, and JSON omits it where it is
    // absent.
    bool is_detail = false;
  };

  // Detail columns must come last in `columns`.
  TableWriter(Format format, std::vector<Column> columns, Output& output);

  Format format() const { return format_; }
  // Escapes untrusted `text` for the output format.
  OwnedCell Escape(absl::string_view text) const;

  // Writes the header row; JSON Lines has none. For a table,
  // `write_sample_rows` writes rows that are measured for the initial column
  // widths and then discarded. Columns widen later if a cell requires it.
  void WriteHeader(absl::FunctionRef<void()> write_sample_rows);

  // Writes one cell of the current row. `column` must increase within a row,
  // and may skip columns.
  void WriteCell(size_t column, Cell cell) {
    if (next_column_ < column) SkipToColumn(column);
    next_column_ = column + 1;
    ColumnLayout& layout = layouts_[column];
    if (format_ != Format::kTable || layout.is_detail) {
      Append(layout.prefix, cell.text);
      return;
    }
    if (cell.width > layout.width) {
      layout.width = cell.width;
      ++layout_version_;
    }
    const size_t padding = layout.width - cell.width;
    Append({}, cell.text, layout.is_number ? padding : 0);
    pending_space_count_ = (layout.is_number ? 0 : padding) + kColumnGap;
  }
  void EndRow();

  void WriteRow(const std::vector<OwnedCell>& cells);

  // Ends the row with `suffix`, the text that followed the same leading columns
  // in an earlier row. Valid only if layout_version() has not changed since
  // that row.
  void EndRowWithSuffix(absl::string_view suffix) {
    next_column_ = 0;
    pending_space_count_ = 0;
    output_.Append(suffix);
  }
  uint64_t layout_version() const { return layout_version_; }

 private:
  static constexpr size_t kColumnGap = 2;

  struct ColumnLayout {
    std::string prefix;
    size_t width = 0;
    bool is_number = false;
    bool is_detail = false;
  };

  void Append(absl::string_view prefix, absl::string_view text,
              size_t space_count = 0) {
    space_count += pending_space_count_;
    pending_space_count_ = 0;
    char* end = output_.Reserve(space_count + prefix.size() + text.size());
    end = FillBytes(space_count, ' ', end);
    end = CopyText(prefix, end);
    output_.Commit(CopyText(text, end));
  }
  // Both use fixed-size memset and memcpy calls, which the compiler inlines: a
  // library call would cost more than writing a typical short cell.
  static char* FillBytes(size_t count, char fill_character, char* out) {
    std::memset(out, fill_character, Output::kSlackBytes);
    if (count > Output::kSlackBytes) std::memset(out, fill_character, count);
    return out + count;
  }
  static char* CopyText(absl::string_view text, char* out) {
    const size_t size = text.size();
    if (size >= 8 && size <= 16) {
      std::memcpy(out, text.data(), 8);
      std::memcpy(out + size - 8, text.data() + size - 8, 8);
    } else if (size == 1) {
      *out = text[0];
    } else if (size > 0) {
      std::memcpy(out, text.data(), size);
    }
    return out + size;
  }
  void SkipToColumn(size_t column);
  void WriteHeaderRow();

  const Format format_;
  const std::vector<Column> columns_;
  Output& output_;
  const bool is_terminal_;
  std::vector<ColumnLayout> layouts_;
  size_t regular_column_count_ = 0;  // Excludes detail columns.
  size_t next_column_ = 0;
  size_t pending_space_count_ = 0;  // Written only if another cell follows.
  uint64_t layout_version_ = 1;
};

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_TABLE_WRITER_H_
