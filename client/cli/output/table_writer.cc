#include "client/cli/output/table_writer.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cli/output/escape.h"

namespace traceq::cli {
namespace {

// Returns the text that precedes each cell of the column `name`. A table prints
// it only for a detail column.
std::string FormatCellPrefix(Format format, const std::string& name,
                             bool is_first_column) {
  if (format == Format::kCsv) return is_first_column ? "" : ",";
  if (format == Format::kJsonl) {
    return absl::StrCat(is_first_column ? "{" : ",", EscapeForJson(name), ":");
  }
  return absl::StrCat(" ", EscapeForTerminal(name), "=");
}

}  // namespace

TableWriter::TableWriter(Format format, std::vector<Column> columns,
                         Output& output)
    : format_(format),
      columns_(std::move(columns)),
      output_(output),
      is_terminal_(output.is_terminal()) {
  for (const auto& [name, is_number, is_detail] : columns_) {
    layouts_.push_back({FormatCellPrefix(format, name, layouts_.empty()), 0,
                        is_number, is_detail});
    if (!is_detail) ++regular_column_count_;
  }
}

OwnedCell TableWriter::Escape(absl::string_view text) const {
  if (format_ == Format::kJsonl) return {EscapeForJson(text)};
  if (format_ == Format::kCsv) {
    if (is_terminal_) return {EscapeForCsv(EscapeForTerminal(text))};
    return {EscapeForCsv(text)};
  }
  std::string escaped = EscapeForTerminal(text);
  const size_t width = GetTerminalWidth(escaped);
  return {std::move(escaped), width};
}

void TableWriter::WriteHeader(absl::FunctionRef<void()> write_sample_rows) {
  if (format_ == Format::kJsonl) return;
  if (format_ == Format::kTable) {
    const size_t initial_size = output_.size();
    WriteHeaderRow();
    write_sample_rows();
    output_.Truncate(initial_size);
  }
  WriteHeaderRow();
}

void TableWriter::WriteHeaderRow() {
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    if (format_ == Format::kCsv) {
      WriteCell(i, Escape(column.name));
    } else if (!column.is_detail) {
      // Strip "_ticks": a table prints durations with units, not in ticks.
      const absl::string_view name = absl::StripSuffix(column.name, "_ticks");
      WriteCell(i, Escape(absl::AsciiStrToUpper(name)));
    }
  }
  EndRow();
}

void TableWriter::SkipToColumn(size_t column) {
  if (format_ == Format::kCsv) {
    const size_t comma_count = column - std::max<size_t>(next_column_, 1);
    output_.Commit(FillBytes(comma_count, ',', output_.Reserve(comma_count)));
    return;
  }
  for (; next_column_ < std::min(column, regular_column_count_);
       ++next_column_) {
    if (format_ == Format::kJsonl) {
      Append(layouts_[next_column_].prefix, "null");
    } else {
      pending_space_count_ += layouts_[next_column_].width + kColumnGap;
    }
  }
}

void TableWriter::EndRow() {
  if (next_column_ < layouts_.size()) SkipToColumn(layouts_.size());
  next_column_ = 0;
  pending_space_count_ = 0;
  char* end = output_.Reserve(2);
  if (format_ == Format::kJsonl) *end++ = '}';
  *end++ = '\n';
  output_.Commit(end);
}

void TableWriter::WriteRow(const std::vector<OwnedCell>& cells) {
  for (size_t i = 0; i < cells.size(); ++i) WriteCell(i, cells[i]);
  EndRow();
}

}  // namespace traceq::cli
