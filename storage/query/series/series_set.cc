#include "storage/query/series/series_set.h"

#include <map>
#include <ranges>
#include <string>

#include "absl/strings/str_cat.h"
#include "storage/base/status_macros.h"
#include "storage/query/series/series_cursor.h"

namespace traceq {
namespace {

absl::StatusOr<uint64_t> FindFirstNumber(SeriesCursor cursor) {
  while (cursor.next() && !IsFiniteSample(cursor.type(), *cursor.next()))
    RETURN_IF_ERROR(cursor.ReadNextSamples(~Ticks{0}, 1).status());
  return cursor.next().value_or(Sample()).bits;
}

absl::StatusOr<SeriesSet::Series> ReadSeries(const SeriesSelection& selection,
                                             const SeriesEntry& entry) {
  const Index& index = *selection.index;
  SeriesCursor cursor(index, entry);
  SeriesSet::Series series;
  series.entry = &entry;
  series.scope = GetScope(index.definitions(), entry);
  series.semantics = {
      .type = cursor.type(),
      .mode = selection.mode.value_or(FindMetric(index, entry.member).mode),
      .modulus = selection.modulus,
      .transform = selection.transform,
      .ticks_per_second = static_cast<double>(index.ticks_per_second())};
  ASSIGN_OR_RETURN(series.semantics.first_bits,
                   FindFirstNumber({index, entry}));
  const TimeRange range = selection.clock_mapping.ToRecorded(selection.range);
  RETURN_IF_ERROR(cursor.AdvanceTo(range.first));
  series.preceding_count = cursor.sample_index();
  if (!range.empty()) {
    ASSIGN_OR_RETURN(series.window_stats, cursor.AdvanceThrough(range.last));
  }
  return series;
}

void AppendDecreaseNotes(const SeriesSet& set,
                         std::vector<std::string>& notes) {
  constexpr size_t kMaxNotes = 10;
  constexpr size_t kMaxNoteNameBytes = 200;
  std::map<std::string, uint64_t> decrease_counts;
  for (const SeriesSet::Series& series : set.series_list) {
    const uint64_t count = series.window_stats.decrease_count;
    if (count == 0 || !series.semantics.is_monotonic() ||
        series.semantics.modulus != 0)
      continue;
    decrease_counts[set.index->definitions().GetName(
        Type::kMetricMember, series.entry->member)] += count;
  }
  for (const auto& [name, count] :
       decrease_counts | std::views::take(kMaxNotes)) {
    notes.push_back(absl::StrCat(
        name.substr(0, kMaxNoteNameBytes),
        " is declared as accumulated but decreases ", count,
        " times, where it has no delta or rate; set mode to absolute for a "
        "gauge, or set modulus for a counter that wraps"));
  }
}

}  // namespace

absl::StatusOr<SeriesSet> SeriesSet::Read(const SeriesSelection& selection,
                                          QueryContext& context) {
  SeriesSet set = {.index = selection.index,
                   .is_from_log = selection.is_from_log,
                   .clock_mapping = selection.clock_mapping,
                   .range = selection.range,
                   .reservation = context.CreateReservation()};
  RETURN_IF_ERROR(
      set.reservation.Resize(sizeof(Series) * selection.entries.size()));
  set.series_list.reserve(selection.entries.size());
  for (const SeriesEntry* entry : selection.entries) {
    ASSIGN_OR_RETURN(Series series, ReadSeries(selection, *entry));
    const SampleStats& stats = series.window_stats;
    series.progress_offset = set.stored_count;
    set.stored_count += stats.sample_count;
    set.count_with_repeats += stats.sample_count + stats.unstored_count;
    set.count_without_repeats += stats.sample_count - stats.repeat_count;
    set.series_list.push_back(series);
  }
  return set;
}

void SeriesSet::AddHeader(QueryResult& result) const {
  result.definitions = &index->definitions();
  result.totals.emplace_back("samples_with_repeats", count_with_repeats);
  result.totals.emplace_back("samples_without_repeats", count_without_repeats);
  AppendDecreaseNotes(*this, result.notes);
  if (is_from_log && !series_list.empty() && count_with_repeats == 0) {
    result.notes.emplace_back(
        "the log has no sample in the window; check that log is from this run, "
        "and the value of start");
  }
}

Progress SeriesSet::GetProgress(size_t completed_count,
                                double fraction_done) const {
  uint64_t done_count = stored_count;
  if (completed_count < series_list.size()) {
    const Series& series = series_list[completed_count];
    const auto sample_count =
        static_cast<double>(series.window_stats.sample_count);
    done_count = series.progress_offset +
                 static_cast<uint64_t>(fraction_done * sample_count);
  }
  return ComputeProgress(range, kBytesPerSample * done_count,
                         kBytesPerSample * stored_count);
}

}  // namespace traceq
