#include "storage/import/csv/rows.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "storage/base/status_macros.h"
#include "storage/base/text.h"

namespace traceq::csv {
namespace {

constexpr size_t kReadBytes = 64 << 10;
constexpr size_t kMaxRowBytes = 16 << 20;
constexpr size_t kMaxCells = 1'000'000;

// An incremental RFC 4180 parser with two extensions: spaces may surround
// quotes, and a quote that does not end a cell is literal text. No C++ CSV
// library is packaged by both Debian and conda-forge.
class RowSplitter {
 public:
  RowSplitter(char delimiter,
              absl::FunctionRef<absl::Status(const CsvRow&)> visit)
      : delimiter_(delimiter), visit_(visit) {}

  absl::Status Add(absl::string_view text) {
    while (!text.empty()) {
      // Most cells are numbers, which AddUnquoted() consumes in one step.
      if (state_ == State::kStart && absl::ascii_isdigit(text.front())) {
        state_ = State::kUnquoted;
        after_carriage_return_ = false;
      }
      if (state_ == State::kUnquoted) text = AddUnquoted(text);
      const char c = text.front();
      text.remove_prefix(1);
      const bool is_line_end = c == '\r' || c == '\n';
      // A CRLF pair ends one line.
      const bool completes_crlf = after_carriage_return_ && c == '\n';
      if (is_line_end && !completes_crlf) ++line_;
      after_carriage_return_ = c == '\r';
      if (state_ == State::kQuoted || (c != delimiter_ && !is_line_end)) {
        AddToCell(c);
      } else {
        EndCell();
        if (is_line_end) RETURN_IF_ERROR(EndRow(/*has_newline=*/true));
      }
      ++bytes_in_row_;
      if (bytes_in_row_ > kMaxRowBytes || row_.cells.size() > kMaxCells) {
        return CreateLineError(row_.line,
                               "a row has more than 16 MiB or 1,000,000 cells; "
                               "check for a missing closing quote");
      }
    }
    return absl::OkStatus();
  }

  absl::Status Finish() {
    EndCell();
    return EndRow(/*has_newline=*/false);
  }

 private:
  enum class State { kStart, kUnquoted, kQuoted, kAfterQuote };

  // Appends the bytes before the next delimiter or line end to the unquoted
  // cell. Returns the remainder of `text`, which has at least one byte.
  absl::string_view AddUnquoted(absl::string_view text) {
    const auto ends_cell = [this](char c) {
      return c == delimiter_ || c == '\r' || c == '\n';
    };
    const size_t size =
        std::ranges::find_if(text.begin(), text.end() - 1, ends_cell) -
        text.begin();
    cell_.append(text.data(), size);
    bytes_in_row_ += size;
    return text.substr(size);
  }

  void AddToCell(char c) {
    if (state_ == State::kStart && c != ' ') {
      state_ = c == '"' ? State::kQuoted : State::kUnquoted;
      if (c == '"') return;
    } else if (state_ == State::kQuoted && c == '"') {
      state_ = State::kAfterQuote;
      quote_offset_ = cell_.size();
    } else if (state_ == State::kAfterQuote && c != ' ') {
      const bool is_escaped_quote =
          c == '"' && cell_.size() == quote_offset_ + 1;
      if (c != '"' || is_escaped_quote) state_ = State::kQuoted;
      if (is_escaped_quote) return;
      quote_offset_ = cell_.size();
    }
    cell_ += c;
  }

  void EndCell() {
    if (state_ == State::kAfterQuote) cell_.resize(quote_offset_);
    state_ = State::kStart;
    row_.cells.emplace_back(absl::StripAsciiWhitespace(cell_));
    cell_.clear();
  }

  absl::Status EndRow(bool has_newline) {
    while (!row_.cells.empty() && row_.cells.back().empty()) {
      row_.cells.pop_back();
    }
    row_.has_newline = has_newline;
    if (!row_.cells.empty()) RETURN_IF_ERROR(visit_(row_));
    row_.cells.clear();
    row_.line = line_;
    bytes_in_row_ = 0;
    return absl::OkStatus();
  }

  const char delimiter_;
  const absl::FunctionRef<absl::Status(const CsvRow&)> visit_;
  State state_ = State::kStart;
  std::string cell_;
  size_t quote_offset_ = 0;  // Offset in cell_ of the candidate closing quote.
  CsvRow row_ = {1};
  uint64_t line_ = 1;
  bool after_carriage_return_ = false;
  size_t bytes_in_row_ = 0;
};

}  // namespace

[[gnu::flatten]] absl::Status ForEachRow(
    const RandomAccessFile& file, const RowOptions& options,
    absl::FunctionRef<absl::Status(const CsvRow&)> visit) {
  RowSplitter splitter(options.delimiter, visit);
  std::vector<uint8_t> bytes(kReadBytes);
  uint64_t offset = 0;
  while (offset < options.max_bytes) {
    ASSIGN_OR_RETURN(const size_t size, file.ReadAt(offset, bytes));
    if (size == 0) return splitter.Finish();
    if (options.on_progress && !options.on_progress(size)) break;
    absl::string_view text(reinterpret_cast<const char*>(bytes.data()), size);
    if (offset == 0) text = StripByteOrderMark(text);
    RETURN_IF_ERROR(splitter.Add(text));
    offset += size;
  }
  return absl::OkStatus();
}

absl::Status CreateLineError(uint64_t line, absl::string_view detail) {
  return absl::FailedPreconditionError(
      absl::StrCat("line ", line, ": ", detail));
}

std::string QuoteCell(absl::string_view cell) {
  constexpr size_t kMaxQuotedBytes = 60;
  return absl::StrCat("\"", cell.substr(0, kMaxQuotedBytes),
                      cell.size() > kMaxQuotedBytes ? "...\"" : "\"");
}

}  // namespace traceq::csv
