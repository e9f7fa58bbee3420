#include "storage/import/csv/sensor_log.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "storage/base/error.h"
#include "storage/import/csv/cell.h"
#include "storage/import/csv/column_stats.h"
#include "storage/import/csv/time_format.h"
#include "storage/import/definition_builder.h"

namespace traceq::csv {
namespace {

constexpr size_t kMaxSources = 100'000;

absl::Status MakeInvalidTimeError(const CsvRow& row, absl::string_view cell,
                                  bool is_negative) {
  const absl::string_view detail =
      is_negative ? " is a negative time; shift the log's times"
                  : " is not a time in the format of the preceding rows; "
                    "correct or remove the row";
  return CreateLineError(row.line, absl::StrCat(QuoteCell(cell), detail));
}

class SensorLog final : public Importer {
 public:
  SensorLog(std::unique_ptr<const RandomAccessFile> file, Layout layout)
      : file_(std::move(file)),
        layout_(std::move(layout)),
        columns_(layout_.column_headers.size()) {}

  absl::Status Open();
  void ReadPart(size_t part, PartSink& sink) const override;

 private:
  using DataVisitor = absl::FunctionRef<absl::Status(const CsvRow&, int64_t)>;

  // The steps of Open(), in order.
  absl::Status DetectTimeFormat();
  absl::Status CollectColumnStats();
  absl::Status DefineMetrics(DefinitionBuilder& builder);
  absl::Status DefineSources(DefinitionBuilder& builder);
  Properties ListProperties() const;

  // Calls `visit` with each data row and its time in nanoseconds. Skips titles,
  // comments, repeated headers and a footer.
  absl::Status ForEachDataRow(const RowOptions& options,
                              DataVisitor visit) const;
  std::string GetSourceName(const CsvRow& row) const;
  void AppendSamples(const CsvRow& row, int64_t time, TrackSink& track) const;

  const std::unique_ptr<const RandomAccessFile> file_;
  const Layout layout_;
  std::vector<ColumnStats> columns_;
  TimeFormat time_format_;
  absl::flat_hash_map<std::string, LocationId> sources_;
};

absl::Status SensorLog::Open() {
  RETURN_IF_ERROR(DetectTimeFormat());
  RETURN_IF_ERROR(CollectColumnStats());
  Header& header = mutable_header();
  DefinitionBuilder builder(header.definitions);
  builder.AddClock(kNanosPerSecond, time_format_.is_real_time ? 0 : kUndefined);
  RETURN_IF_ERROR(DefineMetrics(builder));
  RETURN_IF_ERROR(DefineSources(builder));
  header.properties = ListProperties();
  header.part_bytes = {file_->GetSize()};
  return absl::OkStatus();
}

absl::Status SensorLog::DetectTimeFormat() {
  const auto detect_from_first_row = [&](const CsvRow& row) -> absl::Status {
    if (row.line < layout_.first_data_line) return absl::OkStatus();
    ASSIGN_OR_RETURN(time_format_, TimeFormat::Detect(layout_, row));
    return absl::CancelledError();
  };
  const absl::Status status =
      ForEachRow(*file_, {layout_.delimiter}, detect_from_first_row);
  return absl::IsCancelled(status) ? absl::OkStatus() : status;
}

absl::Status SensorLog::CollectColumnStats() {
  CsvRow previous_row;
  int64_t previous_time = -1;
  const auto add_row = [&](const CsvRow& row, int64_t time) {
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (layout_.IsTimeColumn(column)) continue;
      columns_[column].Add(row, column);
      if (time == previous_time && row[column] != previous_row[column]) {
        columns_[column].distinguishes_rows = true;
      }
    }
    previous_row = row;
    previous_time = time;
    return absl::OkStatus();
  };
  return ForEachDataRow({layout_.delimiter}, add_row);
}

absl::Status SensorLog::DefineMetrics(DefinitionBuilder& builder) {
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (layout_.IsTimeColumn(column)) continue;
    const ColumnHeader& column_header = layout_.column_headers[column];
    ColumnStats& stats = columns_[column];
    RETURN_IF_ERROR(stats.InferType(column_header, columns_));
    auto [name, unit] = column_header;
    if (stats.type != Type::kNone) {
      if (name.empty()) name = absl::StrCat("column ", column + 1);
      if (unit.empty()) unit = stats.unit;
      builder.AddMetric(column, name, unit, stats.type,
                        enums::kAbsolute | enums::kUntilNext);
    } else if (stats.first_text && !stats.is_key) {
      mutable_header().anomalies.Add(
          Anomaly::kTextColumn,
          absl::StrCat(file_->name(), ": the column ", QuoteCell(name),
                       " has only text; write numbers to make it a metric"));
    }
  }
  return absl::OkStatus();
}

absl::Status SensorLog::DefineSources(DefinitionBuilder& builder) {
  if (std::ranges::none_of(columns_, &ColumnStats::is_key)) {
    sources_[""] = 0;
    builder.AddLocation(0, file_->name(), enums::kLocationMetric, kUndefined);
    return absl::OkStatus();
  }
  const auto add_source = [&](const CsvRow& row, int64_t /*time*/) {
    const auto [source, is_new] =
        sources_.try_emplace(GetSourceName(row), sources_.size());
    if (sources_.size() > kMaxSources) {
      return CreateLineError(
          row.line,
          absl::StrCat(
              "the log has more than ", kMaxSources,
              " sources; remove the key columns that distinguish them"));
    }
    if (is_new) {
      builder.AddLocation(source->second, source->first, enums::kLocationMetric,
                          kUndefined);
    }
    return absl::OkStatus();
  };
  return ForEachDataRow({layout_.delimiter}, add_source);
}

Properties SensorLog::ListProperties() const {
  const char delimiter = layout_.delimiter;
  Properties properties = {
      {"delimiter", delimiter == '\t' ? "tab" : std::string(1, delimiter)},
      {"time_column", layout_.column_headers[layout_.time_column].name},
      {"clock", std::string(time_format_.GetClockName())}};
  if (!time_format_.has_dates()) {
    properties.emplace_back("time_unit_ns", absl::StrCat(time_format_.unit_ns));
  }
  return properties;
}

absl::Status SensorLog::ForEachDataRow(const RowOptions& options,
                                       DataVisitor visit) const {
  // A row without a valid time may be a footer. Its error is returned only if
  // its cell resembles a time or a data row follows.
  absl::Status deferred_error;
  return ForEachRow(*file_, options, [&](const CsvRow& row) {
    if (row.line < layout_.first_data_line ||
        row.cells == layout_.header.cells || absl::StartsWith(row[0], "#")) {
      return absl::OkStatus();
    }
    const std::optional<int64_t> time = time_format_.Parse(layout_, row);
    if (!time || *time < 0) {
      const absl::string_view cell = row[layout_.time_column];
      deferred_error.Update(
          MakeInvalidTimeError(row, cell, /*is_negative=*/time.has_value()));
      if (time_format_.ResemblesTime(cell)) return deferred_error;
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(deferred_error);
    if (row.cells.size() > columns_.size()) {
      return CreateLineError(
          row.line, absl::StrCat("the row has ", row.cells.size(),
                                 " cells, but the header has ", columns_.size(),
                                 "; quote numbers that have a decimal comma, "
                                 "and give each column a name"));
    }
    return visit(row, *time);
  });
}

std::string SensorLog::GetSourceName(const CsvRow& row) const {
  std::string source;
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].is_key) {
      absl::StrAppend(&source, source.empty() ? "" : " ", row[column]);
    }
  }
  return source;
}

void SensorLog::AppendSamples(const CsvRow& row, int64_t time,
                              TrackSink& track) const {
  for (size_t column = 0; column < row.cells.size(); ++column) {
    const ColumnStats& stats = columns_[column];
    if (stats.type == Type::kNone || row[column].empty()) continue;
    const std::optional<uint64_t> bits =
        Cell::Parse(row[column]).ToBits(stats.type, stats.decimal_separator);
    // A placeholder for a missing value becomes a gap.
    const Type type = bits ? stats.type : Type::kNone;
    track.batch().AppendMetric(time, column, 1, [&] {
      return std::pair(ToTypeTag(type), bits.value_or(0));
    });
    track.Commit();
  }
}

void SensorLog::ReadPart(size_t /*part_index*/, PartSink& sink) const {
  std::vector<std::unique_ptr<TrackSink>> tracks(sources_.size());
  const auto add_row = [&](const CsvRow& row, int64_t time) {
    const auto source = sources_.find(GetSourceName(row));
    if (source == sources_.end()) {
      return CreateLineError(row.line,
                             "the file changed during the import; retry");
    }
    const LocationId location = source->second;
    std::unique_ptr<TrackSink>& track = tracks[location];
    if (track == nullptr) track = sink.OpenTrack(Stream::kEvents, location);
    AppendSamples(row, time, *track);
    return absl::OkStatus();
  };
  const RowOptions options = {.delimiter = layout_.delimiter,
                              .on_progress = [&](uint64_t bytes) {
                                return sink.ReportProgress(bytes);
                              }};
  const absl::Status status = ForEachDataRow(options, add_row);
  if (!status.ok()) {
    sink.anomalies().Add(Anomaly::kFileDamaged,
                         AddErrorContext(file_->name(), status).message());
  }
  for (std::unique_ptr<TrackSink>& track : tracks) FinishTrack(track);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Importer>> OpenSensorLog(
    std::unique_ptr<const RandomAccessFile> file, Layout layout) {
  auto log = std::make_unique<SensorLog>(std::move(file), std::move(layout));
  RETURN_IF_ERROR(log->Open());
  return log;
}

}  // namespace traceq::csv
