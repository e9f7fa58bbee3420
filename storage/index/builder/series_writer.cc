#include "storage/index/builder/series_writer.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "storage/base/status_macros.h"

namespace traceq {
namespace {

// All pending samples are flushed when a location's series together buffer this
// many pages' worth.
constexpr size_t kMaxPendingPages = 32;

// A sample that was read back, with the index of its page in write order.
struct PageSample {
  Sample sample;
  size_t page_index;
};

// Appends all samples of `pages[page_index]` to `page_samples`.
absl::Status ReadPageSamples(const BlockReader& file,
                             std::span<const SampleRun> pages,
                             size_t page_index,
                             std::vector<PageSample>& page_samples) {
  SampleRunIterator runs(file, pages.subspan(page_index, 1));
  std::vector<Sample> leaf_samples;
  while (runs.Valid()) {
    if (!runs.is_leaf()) {
      RETURN_IF_ERROR(runs.Expand());
      continue;
    }
    RETURN_IF_ERROR(runs.ReadSamples(leaf_samples));
    for (const Sample& sample : leaf_samples) {
      page_samples.push_back({sample, page_index});
    }
    runs.Next();
  }
  return absl::OkStatus();
}

// Returns the value of the event's kUnstoredSamplesAttribute, or 0.
inline uint64_t GetUnstoredSampleCount(RecordView event) {
  constexpr int kAttributesField = kKinds[kinds::kMetric].attributes_field();
  const std::span<const uint64_t> attribute_ids =
      event.GetList(kAttributesField);
  if (attribute_ids.empty() || attribute_ids[0] != kUnstoredSamplesAttribute) {
    return 0;
  }
  return event.GetList(kAttributesField, 2)[0];
}

}  // namespace

// These three run for every metric event or sample, and are declared inline so
// that they become part of the loop in Add().

inline SeriesWriter::Series* SeriesWriter::FindOrAddSeries(Metric& metric,
                                                           size_t position,
                                                           Type type) {
  for (Series* series : metric.series[position]) {
    if (series->entry.value_type == type || type == Type::kNone) return series;
  }
  return AddSeries(metric, position, type);
}

inline void SeriesWriter::AddSample(Series& series, const Sample& sample) {
  series.pending.emplace_back() = sample;
  ++pending_sample_count_;
  if (series.pending.size() >= samples_per_page_) FlushPendingSamples(series);
}

inline void SeriesWriter::AddEvent(Metric& metric, RecordView event,
                                   Ticks time) {
  constexpr int kValuesField = GetFieldIndex(kinds::kMetric, "values");
  const std::span<const uint64_t> types = event.GetList(kValuesField, 0);
  const std::span<const uint64_t> values = event.GetList(kValuesField, 1);
  const uint64_t unstored_count = GetUnstoredSampleCount(event);
  const size_t value_count = std::min(values.size(), metric.members.size());
  bool matches_definition = values.size() == metric.members.size();
  for (size_t position = 0; position < value_count; ++position) {
    const auto type = static_cast<Type>(types[position]);
    Series* series = FindOrAddSeries(metric, position, type);
    if (series == nullptr) {
      matches_definition = false;
      continue;
    }
    const bool is_gap = type == Type::kNone;
    AddSample(*series, {time, is_gap ? 0 : values[position], is_gap ? 1U : 0U,
                        unstored_count});
  }
  if (!matches_definition) {
    anomalies_.RecordAnomalyAt(Anomaly::kMetricMismatch, time);
  }
}

void SeriesWriter::Add(const RecordBatch& records) {
  const Table* table = records.FindTable(kinds::kMetric);
  if (table == nullptr || table->row_count == 0) return;
  Metric* metric = nullptr;
  for (size_t i = 0; i < records.size(); ++i) {
    if (records.kinds()[i] != kinds::kMetric) continue;
    const RecordView event(*table, records.rows()[i]);
    if (metric == nullptr || metric->id != event[0]) {
      metric = &FindOrAddMetric(event[0]);
    }
    AddEvent(*metric, event, records.times()[i]);
  }
  if (pending_sample_count_ < kMaxPendingPages * samples_per_page_) return;
  for (Series& series : series_) {
    FlushPendingSamples(series);
    series.pending.shrink_to_fit();
  }
}

SeriesWriter::Metric& SeriesWriter::FindOrAddMetric(uint64_t metric_id) {
  const auto [it, is_new] = metrics_.try_emplace(metric_id);
  Metric& metric = it->second;
  if (is_new) {
    metric.id = metric_id;
    metric.members = definitions_.GetMetricMembers(metric_id);
    metric.series.resize(metric.members.size());
  }
  return metric;
}

SeriesWriter::Series* SeriesWriter::AddSeries(Metric& metric, size_t position,
                                              Type type) {
  const uint64_t member_id = metric.members[position];
  // A series that starts with a gap gets the member's declared type.
  if (type == Type::kNone) {
    const auto member = definitions_.Find(Type::kMetricMember, member_id);
    if (!member) return nullptr;
    type = static_cast<Type>(
        (*member)[GetFieldIndex(kinds::kMetricMember, "type")]);
  }
  if (type != Type::kInt64 && type != Type::kUint64 && type != Type::kDouble) {
    return nullptr;
  }
  series_.push_back({.entry = {.member = member_id,
                               .location = location_,
                               .metric = metric.id,
                               .position = position,
                               .value_type = type}});
  metric.series[position].push_back(&series_.back());
  return &series_.back();
}

void SeriesWriter::FlushPendingSamples(Series& series) {
  if (series.pending.empty()) return;
  if (!std::ranges::is_sorted(series.pending, {}, &Sample::time)) {
    std::ranges::stable_sort(series.pending, {}, &Sample::time);
  }
  series.pages.push_back(
      WriteSeriesPage(file_, series.entry.value_type, series.pending));
  pending_sample_count_ -= series.pending.size();
  series.pending.clear();
}

// Rewrites the pages of `series` in time order, after timestamps decreased.
// Reads pages back by start time, and buffers only the samples that a later
// page may still precede.
void SeriesWriter::MergeOverlappingPages(Series& series) {
  const std::vector<SampleRun> pages = std::exchange(series.pages, {});
  const auto get_start_time = [&](size_t page_index) {
    return pages[page_index].stats.first.time;
  };
  std::vector<size_t> order(pages.size());
  std::ranges::iota(order, size_t{0});
  std::ranges::stable_sort(order, {}, get_start_time);
  const BlockReader reader = file_.CreateReader();
  std::vector<PageSample> buffered;
  for (const size_t page_index : order) {
    const Ticks start_time = get_start_time(page_index);
    const auto final_end =
        std::ranges::partition_point(buffered, [&](const PageSample& entry) {
          return entry.sample.time < start_time;
        });
    for (const PageSample& entry : std::span(buffered.begin(), final_end)) {
      AddSample(series, entry.sample);
    }
    buffered.erase(buffered.begin(), final_end);
    file_.RecordFailure(ReadPageSamples(reader, pages, page_index, buffered));
    if (file_.failed()) return;
    std::ranges::stable_sort(buffered, {}, [](const PageSample& entry) {
      return std::pair(entry.sample.time, entry.page_index);
    });
  }
  for (const PageSample& entry : buffered) AddSample(series, entry.sample);
  FlushPendingSamples(series);
}

void SeriesWriter::Finish() {
  const auto pages_overlap = [](const SampleRun& page, const SampleRun& next) {
    return next.stats.first.time < page.stats.last.time;
  };
  for (Series& series : series_) {
    FlushPendingSamples(series);
    if (std::ranges::adjacent_find(series.pages, pages_overlap) !=
        series.pages.end()) {
      MergeOverlappingPages(series);
    }
  }
}

void SeriesWriter::AddToManifest(Manifest& manifest) const {
  for (const Series& series : series_) {
    SeriesEntry& entry = manifest.series.emplace_back(series.entry);
    entry.first_page = manifest.series_pages.size();
    entry.page_count = series.pages.size();
    manifest.series_pages.append_range(series.pages);
  }
}

}  // namespace traceq
