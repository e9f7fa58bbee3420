#include "storage/import/csv/sampler_log.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "storage/base/error.h"
#include "storage/import/csv/cell.h"
#include "storage/import/csv/rows.h"
#include "storage/import/definition_builder.h"
#include "storage/import/file_anomalies.h"

namespace traceq::csv {
namespace {

constexpr absl::string_view kVersion = "1";
enum Column { kRecord, kTime, kName, kValue, kTaken, kType, kMode };

struct Variable {
  uint64_t id;
  Type type;
};
using VariablesByName = absl::flat_hash_map<std::string, Variable>;

// The value of one "sample" or "gap" row. `pass_count` is its "taken" column:
// the number of sampling passes so far.
struct StoredSample {
  Type type = Type::kNone;
  uint64_t bits = 0;
  uint64_t pass_count = 0;
};

bool IsPropertyRecord(absl::string_view record) {
  return record == "version" || record == "host" || record == "period_ns";
}

bool IsValueRecord(absl::string_view record) {
  return record == "sample" || record == "gap";
}

// Returns nullopt if the value in `row` is malformed.
std::optional<StoredSample> ParseSample(const CsvRow& row, Type declared_type,
                                        uint64_t pass_count) {
  if (row[kRecord] == "gap") return StoredSample{Type::kNone, 0, pass_count};
  const Cell cell = Cell::Parse(row[kValue]);
  const char decimal_separator =
      absl::StrContains(row[kValue], ',') ? ',' : '.';
  // A delta from the first value may be outside the range of `declared_type`.
  for (const Type type : {declared_type, Type::kUint64, Type::kDouble}) {
    const std::optional<uint64_t> bits = cell.ToBits(type, decimal_separator);
    if (bits) return StoredSample{type, *bits, pass_count};
  }
  return std::nullopt;
}

// Translates the rows after a log's header into metric events.
class SampleTranslator {
 public:
  SampleTranslator(const VariablesByName& variables, TrackSink& track)
      : variables_(variables), track_(track), last_samples_(variables.size()) {}

  // Returns false if `row` is malformed.
  bool AddRow(const CsvRow& row) {
    Ticks time = 0;
    uint64_t pass_count = 0;
    if (!absl::SimpleAtoi(row[kTime], &time) ||
        !absl::SimpleAtoi(row[kTaken], &pass_count)) {
      return false;
    }
    const absl::string_view record = row[kRecord];
    if (record == "alive" || record == "end") {
      alive_time_ = time;
      alive_pass_count_ = pass_count;
      return true;
    }
    const auto found = variables_.find(row[kName]);
    if (!IsValueRecord(record) || found == variables_.end()) return false;
    const Variable& variable = found->second;
    const std::optional<StoredSample> sample =
        ParseSample(row, variable.type, pass_count);
    if (!sample) return false;
    AppendSample(variable.id, time, *sample);
    return true;
  }

  // For a log without an "end" row. A variable without a newer row is known to
  // have kept its value until the last "alive" row.
  void RepeatLastSamples() {
    for (uint64_t id = 0; id < last_samples_.size(); ++id) {
      const StoredSample last = last_samples_[id];
      if (last.pass_count > 0 && last.pass_count < alive_pass_count_) {
        AppendSample(id, alive_time_,
                     {last.type, last.bits, alive_pass_count_});
      }
    }
  }

 private:
  void AppendSample(uint64_t id, Ticks time, const StoredSample& sample) {
    RecordBatch& batch = track_.batch();
    batch.Append(kinds::kMetric, time,
                 {id, 1, ToTypeTag(sample.type), sample.bits});
    const uint64_t next_pass = last_samples_[id].pass_count + 1;
    if (sample.pass_count > next_pass) {
      batch.AddAttribute({kUnstoredSamplesAttribute, Type::kUint64,
                          sample.pass_count - next_pass});
    }
    track_.Commit();
    last_samples_[id] = sample;
  }

  const VariablesByName& variables_;
  TrackSink& track_;
  std::vector<StoredSample> last_samples_;  // Indexed by variable id.
  Ticks alive_time_ = 0;
  uint64_t alive_pass_count_ = 0;
};

class SamplerLog final : public Importer {
 public:
  SamplerLog(std::unique_ptr<const RandomAccessFile> file, char delimiter)
      : file_(std::move(file)), delimiter_(delimiter) {}

  absl::Status Open();
  void ReadPart(size_t part, PartSink& sink) const override;

 private:
  // Returns CANCELLED at the first row after the header.
  absl::Status ReadHeaderRow(const CsvRow& row, DefinitionBuilder& builder);
  absl::Status DefineVariable(const CsvRow& row, DefinitionBuilder& builder);
  std::string FormatLine(uint64_t line) const {
    return absl::StrCat(file_->name(), " at line ", line);
  }

  const std::unique_ptr<const RandomAccessFile> file_;
  const char delimiter_;
  std::string host_;
  VariablesByName variables_;
};

absl::Status SamplerLog::Open() {
  Header& header = mutable_header();
  DefinitionBuilder builder(header.definitions);
  builder.AddClock(1'000'000'000, /*realtime_ns=*/0);
  header.definitions.Add(
      GetDefinitionKind("attribute"),
      {kUnstoredSamplesAttribute, builder.Intern("repeats"),
       ToTypeTag(Type::kUint64),
       builder.Intern("Samples since the one before that were not stored")});
  const absl::Status status = ForEachRow(
      *file_, {delimiter_},
      [&](const CsvRow& row) { return ReadHeaderRow(row, builder); });
  if (!absl::IsCancelled(status)) RETURN_IF_ERROR(status);
  builder.AddLocation(0, host_, enums::kLocationMetric, kUndefined);
  header.part_bytes = {file_->GetSize()};
  return absl::OkStatus();
}

absl::Status SamplerLog::ReadHeaderRow(const CsvRow& row,
                                       DefinitionBuilder& builder) {
  const absl::string_view record = row[kRecord];
  if (IsValueRecord(record) || !row.has_newline) return absl::CancelledError();
  if (record == "variable") return DefineVariable(row, builder);
  if (record == "version" && row[kValue] != kVersion) {
    return CreateLineError(
        row.line,
        absl::StrCat("unsupported sampler log version ", QuoteCell(row[kValue]),
                     ", expected ", kVersion, "; use a newer traceq"));
  }
  if (record == "host") host_ = std::string(row[kValue]);
  if (IsPropertyRecord(record)) {
    mutable_header().properties.emplace_back(record, row[kValue]);
  }
  return absl::OkStatus();
}

absl::Status SamplerLog::DefineVariable(const CsvRow& row,
                                        DefinitionBuilder& builder) {
  constexpr std::array kSeriesTypes = {Type::kInt64, Type::kUint64,
                                       Type::kDouble};
  const auto* type = std::ranges::find(
      kSeriesTypes, row[kType],
      [](Type series_type) { return GetTypeSpec(series_type).name; });
  const auto modes = enums::ParseNames(enums::kMetricMode);
  const auto mode = std::ranges::find_if(
      modes, [&](const auto& entry) { return entry.second == row[kMode]; });
  if (type == kSeriesTypes.end() || mode == modes.end()) {
    return CreateLineError(
        row.line, absl::StrCat("the variable ", QuoteCell(row[kName]),
                               " has an unknown type ", QuoteCell(row[kType]),
                               " or mode ", QuoteCell(row[kMode]),
                               "; restore the log from a copy"));
  }
  const Variable variable = {.id = variables_.size(), .type = *type};
  const bool is_new = variables_.try_emplace(row[kName], variable).second;
  if (!is_new) return absl::OkStatus();
  // The sampler prefixes an apostrophe to a name that a spreadsheet would
  // evaluate as a formula.
  const absl::string_view name = absl::StripPrefix(row[kName], "'");
  builder.AddMetric(variable.id, name, /*unit=*/"", variable.type, mode->first);
  return absl::OkStatus();
}

void SamplerLog::ReadPart(size_t /*part_index*/, PartSink& sink) const {
  const auto track = sink.OpenTrack(Stream::kEvents, 0);
  SampleTranslator translator(variables_, *track);
  bool has_end = false;
  uint64_t last_line = 0;
  const auto add_row = [&](const CsvRow& row) {
    const absl::string_view record = row[kRecord];
    last_line = row.line;
    if (record == "end") has_end = true;
    const bool is_header =
        record == "record" || record == "variable" || IsPropertyRecord(record);
    // A row without a newline may be truncated.
    if (is_header || !row.has_newline) return absl::OkStatus();
    if (!translator.AddRow(row)) {
      ReportFileAnomaly(sink.anomalies(), Anomaly::kFileDamaged,
                        FormatLine(row.line), "the row is not a valid record");
    }
    return absl::OkStatus();
  };
  const RowOptions options = {.delimiter = delimiter_,
                              .on_progress = [&](uint64_t bytes) {
                                return sink.ReportProgress(bytes);
                              }};
  const absl::Status status = ForEachRow(*file_, options, add_row);
  if (!status.ok()) {
    sink.anomalies().Add(Anomaly::kFileDamaged,
                         AddErrorContext(file_->name(), status).message());
  }
  if (!has_end) {
    ReportFileAnomaly(sink.anomalies(), Anomaly::kFileCut,
                      FormatLine(last_line),
                      "the sampler was killed, or is still running");
    translator.RepeatLastSamples();
  }
  track->Finish();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Importer>> OpenSamplerLog(
    std::unique_ptr<const RandomAccessFile> file, char delimiter) {
  auto log = std::make_unique<SamplerLog>(std::move(file), delimiter);
  RETURN_IF_ERROR(log->Open());
  return log;
}

}  // namespace traceq::csv
