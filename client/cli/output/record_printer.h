#ifndef CLIENT_CLI_OUTPUT_RECORD_PRINTER_H_
#define CLIENT_CLI_OUTPUT_RECORD_PRINTER_H_

#include <array>
#include <string>
#include <vector>

#include "client/cli/output/table_writer.h"
#include "client/cli/output/value_formatter.h"
#include "proto/batch.h"

namespace traceq::cli {

// Prints any query result, using the kinds and fields of its schema. A
// reference prints as the referenced name and, in CSV and JSON Lines, as a
// second column NAME_id.
class RecordPrinter {
 public:
  struct Layout {
    // For a result with several record kinds: the fields that every row has,
    // printed after `kind`. All other fields become detail columns. Empty for a
    // single-kind result.
    std::vector<std::string> leading_fields = {};
    // Fields that Format::kTable omits.
    std::vector<std::string> hidden_in_table = {};
    // Whether Format::kTable rounds floating-point values. Set it where they
    // are computed rather than recorded.
    bool round_in_table = false;
  };

  RecordPrinter(const wire::Schema& schema, const Layout& layout, Format format,
                Output& output);

  void Print(const wire::Batch& batch);
  // Writes the header if no record has been printed.
  void Finish();

 private:
  enum class CellType { kValue, kId, kText, kList, kAttributes };
  struct ColumnPlan {
    size_t column;  // Index in the TableWriter.
    int field;
    CellType cell_type;
    bool is_tagged;
  };
  struct KindPlan {
    OwnedCell name;
    std::vector<ColumnPlan> column_plans;  // Sorted by `column`.
    int field_count = 0;
    bool is_cacheable = false;  // Whether its rows fit a CachedRow.
  };
  // An entry of a direct-mapped cache of formatted rows. Most events differ
  // from an earlier one only in time and location, so the remaining text is
  // reused.
  struct CachedRow {
    static constexpr int kMaxFields = 6;

    const KindPlan* plan = nullptr;
    std::array<uint64_t, kMaxFields> fields = {};
    uint64_t layout_version = 0;
    std::string text;
  };

  // Fills `plans_`, and returns the columns of all kinds.
  std::vector<TableWriter::Column> PlanColumns(const Layout& layout,
                                               Format format);
  static CellType GetCellType(v1::Reading reading);
  void PrintRecord(const wire::Record& record);
  // Writes the cells after the time and location, and ends the row.
  void PrintKindAndFields(const wire::Record& record);
  // Formats a list as an array in JSON, and as one delimited string otherwise.
  OwnedCell FormatList(const wire::Record& record,
                       const ColumnPlan& column_plan);
  // Appends all fields of one element of the list at `list_field`.
  void AppendJsonObject(const wire::Record& record, int list_field,
                        size_t element_index, std::string& text);
  // Appends the field at `column` of one list element.
  void AppendElement(const wire::Record& record, int column,
                     size_t element_index, std::string& text);

  const wire::Schema& schema_;
  Output& output_;
  const bool has_times_;
  const bool has_locations_;
  const bool shows_kind_;
  std::vector<KindPlan> plans_;  // Indexed by kind number.
  TableWriter table_writer_;
  ValueFormatter cell_formatter_;
  ValueFormatter element_formatter_;
  std::vector<CachedRow> row_cache_;
  bool is_header_written_ = false;
};

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_RECORD_PRINTER_H_
