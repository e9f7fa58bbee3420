#include "client/cli/output/record_printer.h"

#include <algorithm>
#include <span>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace traceq::cli {
namespace {

// The maximum number of records that are measured for a table's initial column
// widths.
constexpr size_t kWidthSampleCount = 4096;
constexpr int kRowCacheBits = 12;
constexpr uint64_t kHashMultiplier = 0x9E37'79B9'7F4A'7C15;

bool IsNumeric(v1::Reading reading) {
  constexpr std::array kNonNumericReadings = {
      v1::READING_STRING,  v1::READING_REFERENCE, v1::READING_ENUM,
      v1::READING_FLAGS,   v1::READING_TEXT,      v1::READING_LIST,
      v1::READING_TYPE_TAG};
  return !std::ranges::contains(kNonNumericReadings, reading);
}

// Whether a field of `kind`, other than the attributes, is a list or a text.
bool HasListField(const v1::Kind& kind) {
  for (int f = 0; f < wire::AttributesField(kind); ++f) {
    if (kind.fields(f).element_fields() > 0) return true;
  }
  return false;
}

}  // namespace

RecordPrinter::RecordPrinter(const wire::Schema& schema, const Layout& layout,
                             Format format, Output& output)
    : schema_(schema),
      output_(output),
      has_times_(schema.header().has_times()),
      has_locations_(schema.header().has_locations()),
      shows_kind_(!layout.leading_fields.empty()),
      table_writer_(format, PlanColumns(layout, format), output),
      cell_formatter_(
          schema, format,
          [this](absl::string_view text) { return table_writer_.Escape(text); },
          layout.round_in_table && format == Format::kTable),
      element_formatter_(schema, format, [this](absl::string_view text) {
        // In the other formats, FormatList() escapes the entire list.
        if (table_writer_.format() != Format::kJsonl) {
          return OwnedCell{std::string(text)};
        }
        return table_writer_.Escape(text);
      }) {
  for (const v1::Kind& kind : schema.header().kinds()) {
    KindPlan& plan = plans_[kind.number()];
    plan.name = table_writer_.Escape(kind.name());
    plan.field_count = wire::AttributesField(kind);
    plan.is_cacheable = has_times_ && shows_kind_ &&
                        plan.field_count <= CachedRow::kMaxFields &&
                        !HasListField(kind);
  }
  if (shows_kind_) row_cache_.resize(1 << kRowCacheBits);
}

RecordPrinter::CellType RecordPrinter::GetCellType(v1::Reading reading) {
  if (reading == v1::READING_TEXT) return CellType::kText;
  if (reading == v1::READING_LIST) return CellType::kList;
  return CellType::kValue;
}

std::vector<TableWriter::Column> RecordPrinter::PlanColumns(
    const Layout& layout, Format format) {
  const v1::Header& header = schema_.header();
  std::vector<TableWriter::Column> columns;
  if (has_times_) columns.push_back({"time", true});
  if (has_locations_) columns.push_back({"location", true});
  if (shows_kind_) columns.push_back({"kind"});
  for (const std::string& name : layout.leading_fields) {
    columns.push_back({name, name == "id"});
  }
  const auto add_column = [&](const v1::Kind& kind, int field,
                              CellType cell_type) {
    const v1::Reading reading =
        schema_.type(kind.fields(field).type()).reading();
    const std::string name =
        kind.fields(field).name() + (cell_type == CellType::kId ? "_id" : "");
    if (name.empty()) return;
    if (format == Format::kTable &&
        (cell_type == CellType::kId ||
         std::ranges::contains(layout.hidden_in_table, name))) {
      return;
    }
    const size_t column =
        std::ranges::find(columns, name, &TableWriter::Column::name) -
        columns.begin();
    if (column == columns.size()) {
      columns.push_back({name, IsNumeric(reading), shows_kind_});
    }
    plans_[kind.number()].column_plans.push_back(
        {column, field, cell_type, reading == v1::READING_TAGGED});
  };
  for (const v1::Kind& kind : header.kinds()) {
    plans_.resize(std::max<size_t>(plans_.size(), kind.number() + 1));
    for (int f = 0; f < wire::AttributesField(kind);
         f = wire::NextField(kind, f)) {
      const v1::Reading reading = schema_.type(kind.fields(f).type()).reading();
      add_column(kind, f, GetCellType(reading));
      if (reading == v1::READING_REFERENCE) add_column(kind, f, CellType::kId);
    }
  }
  for (const v1::Kind& kind : header.kinds()) {
    if (shows_kind_) {
      add_column(kind, wire::AttributesField(kind), CellType::kAttributes);
    }
    std::ranges::sort(plans_[kind.number()].column_plans, {},
                      &ColumnPlan::column);
  }
  return columns;
}

void RecordPrinter::Print(const wire::Batch& batch) {
  if (batch.size() == 0) return;
  if (!is_header_written_) {
    is_header_written_ = true;
    table_writer_.WriteHeader([&] {
      wire::Batch::Walker walker(batch);
      while (!walker.done() && walker.taken() < kWidthSampleCount) {
        PrintRecord(walker.Take());
      }
    });
  }
  wire::Batch::Walker walker(batch);
  while (!walker.done()) {
    PrintRecord(walker.Take());
    output_.FlushIfFull();
  }
}

void RecordPrinter::Finish() {
  if (!is_header_written_) table_writer_.WriteHeader([] {});
  is_header_written_ = true;
}

__attribute__((flatten)) void RecordPrinter::PrintRecord(
    const wire::Record& record) {
  const wire::Table& table = *record.table;
  const KindPlan& plan = plans_[table.kind->number()];
  if (has_times_) {
    table_writer_.WriteCell(0, cell_formatter_.FormatTime(record.time));
  }
  if (has_locations_) {
    table_writer_.WriteCell(has_times_ ? 1 : 0,
                            cell_formatter_.FormatLocation(record.location));
  }
  // The attribute list follows the fields.
  if (!plan.is_cacheable || !table.columns[plan.field_count].empty()) {
    PrintKindAndFields(record);
    return;
  }

  uint64_t hash = table.kind->number();
  for (int f = 0; f < plan.field_count; ++f) {
    hash = (hash ^ hash >> 29) * kHashMultiplier + table.columns[f][record.row];
  }
  CachedRow& cached_row =
      row_cache_[hash * kHashMultiplier >> (64 - kRowCacheBits)];
  bool is_cache_hit =
      cached_row.plan == &plan &&
      cached_row.layout_version == table_writer_.layout_version();
  for (int f = 0; f < plan.field_count; ++f) {
    const uint64_t value = table.columns[f][record.row];
    is_cache_hit &= cached_row.fields[f] == value;
    cached_row.fields[f] = value;
  }
  if (is_cache_hit) {
    table_writer_.EndRowWithSuffix(cached_row.text);
    return;
  }
  const size_t start = output_.size();
  cached_row.plan = &plan;
  cached_row.layout_version = table_writer_.layout_version();
  PrintKindAndFields(record);
  cached_row.text.assign(output_.GetTextFrom(start).data(),
                         output_.size() - start);
}

__attribute__((noinline)) void RecordPrinter::PrintKindAndFields(
    const wire::Record& record) {
  const wire::Table& table = *record.table;
  const KindPlan& plan = plans_[table.kind->number()];
  if (shows_kind_) {
    const size_t kind_column = (has_times_ ? 1 : 0) + (has_locations_ ? 1 : 0);
    table_writer_.WriteCell(kind_column, plan.name);
  }
  for (const ColumnPlan& column_plan : plan.column_plans) {
    const std::vector<uint64_t>& values = table.columns[column_plan.field];
    if (column_plan.cell_type == CellType::kValue) {
      const v1::Field& field = table.kind->fields(column_plan.field);
      uint64_t type = field.type();
      if (column_plan.is_tagged) {
        type = table.columns[column_plan.field - 1][record.row];
      }
      const Cell cell =
          cell_formatter_.FormatValue(field, type, values[record.row]);
      if (!cell.text.empty()) table_writer_.WriteCell(column_plan.column, cell);
    } else if (column_plan.cell_type == CellType::kId) {
      table_writer_.WriteCell(column_plan.column,
                              cell_formatter_.FormatId(values[record.row]));
    } else if (column_plan.cell_type == CellType::kText) {
      const std::span<const uint64_t> bytes = record.List(column_plan.field);
      const std::string text(bytes.begin(), bytes.end());
      table_writer_.WriteCell(column_plan.column, table_writer_.Escape(text));
    } else if (column_plan.cell_type == CellType::kList ||
               (!values.empty() && !record.List(column_plan.field).empty())) {
      table_writer_.WriteCell(column_plan.column,
                              FormatList(record, column_plan));
    }
  }
  table_writer_.EndRow();
}

OwnedCell RecordPrinter::FormatList(const wire::Record& record,
                                    const ColumnPlan& column_plan) {
  const wire::Table& table = *record.table;
  const bool is_json = table_writer_.format() == Format::kJsonl;
  const std::vector<int> shown_fields =
      wire::ShownElementFields(schema_, *table.kind, column_plan.field);
  const size_t begin = table.ListBegin(column_plan.field, record.row);
  const size_t end = table.ListBegin(column_plan.field, record.row + 1);
  const char separator = table_writer_.format() == Format::kCsv ? ';' : ',';
  std::string text;
  for (size_t i = begin; i < end; ++i) {
    if (i > begin) text += separator;
    if (shown_fields.size() == 1) {
      AppendElement(record, shown_fields.front(), i, text);
    } else if (is_json) {
      AppendJsonObject(record, column_plan.field, i, text);
    } else {
      for (const int column : shown_fields) {
        if (column > column_plan.field + 1) text += '=';
        AppendElement(record, column, i, text);
      }
    }
  }
  if (is_json) return {absl::StrCat("[", text, "]")};
  return table_writer_.Escape(text);
}

void RecordPrinter::AppendJsonObject(const wire::Record& record, int list_field,
                                     size_t element_index, std::string& text) {
  const v1::Kind& kind = *record.table->kind;
  const int first_column = list_field + 1;
  const int end_column = wire::NextField(kind, list_field);
  for (int column = first_column; column < end_column; ++column) {
    absl::StrAppend(&text, column == first_column ? "{\"" : ",\"",
                    absl::CEscape(kind.fields(column).name()), "\":");
    AppendElement(record, column, element_index, text);
  }
  text += '}';
}

void RecordPrinter::AppendElement(const wire::Record& record, int column,
                                  size_t element_index, std::string& text) {
  const uint64_t type = record.TypeAt(column, element_index);
  const uint64_t bits = record.table->columns[column][element_index];
  if (schema_.type(type).reading() == v1::READING_INLINE) {
    text += element_formatter_.FormatText(record.table->InlineText(bits)).text;
  } else {
    absl::StrAppend(
        &text, element_formatter_
                   .FormatValue(record.table->kind->fields(column), type, bits)
                   .text);
  }
}

}  // namespace traceq::cli
