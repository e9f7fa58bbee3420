#include "tests/support/indexed_trace.h"

#include <format>
#include <optional>
#include <stdexcept>
#include <utility>

#include "storage/index/builder/index_builder.h"
#include "storage/query/records/events.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

void CheckProgress(const Progress::Gauge& before,
                   const Progress::Gauge& after) {
  if (after.minimum != before.minimum || after.maximum != before.maximum ||
      after.current < before.current || after.current > after.maximum) {
    throw std::runtime_error(
        std::format("progress changed from {} in [{}, {}] to {} in [{}, {}]",
                    before.current, before.minimum, before.maximum,
                    after.current, after.minimum, after.maximum));
  }
}

TestEvent ToTestEvent(const RecordBatch& batch, size_t index) {
  const RecordView view = batch[index];
  const KindSpec& spec = view.spec();
  TestEvent record = {.time = batch.times()[index], .kind = view.kind()};
  if (!batch.locations().empty()) record.location = batch.locations()[index];
  if (record.kind == kResultKind) record.result_spec = &spec;
  for (int f = 0; f < spec.declared_field_count;
       f += 1 + spec.fields()[f].element_field_count) {
    view.AppendField(f, record.row);
  }
  // The attribute count is followed by an (id, type, value) triple for each.
  Row values;
  view.AppendField(spec.attributes_field(), values);
  for (size_t i = 1; i < values.size(); i += 3) {
    record.attributes.push_back(
        {values[i], static_cast<Type>(values[i + 1]), values[i + 2]});
  }
  return record;
}

// Appends the pages of `result`, read with random limits, to `records`. Returns
// the position to resume from if it stops early, which it does at random.
std::optional<Position> ReadUntilRandomPage(const QueryResult& result,
                                            Random& random,
                                            std::vector<TestEvent>& records) {
  Progress progress = result.initial_progress;
  for (const auto& part : result.parts) {
    while (true) {
      const PageLimits limits = {1 + random.NextLogUniform(10),
                                 1 + random.NextLogUniform(14)};
      Page page;
      if (!ValueOrThrow(part->Next(limits, page))) break;
      if (page.records.size() > limits.max_records) {
        throw std::runtime_error(
            std::format("a page has {} records, but max_records is {}",
                        page.records.size(), limits.max_records));
      }
      CheckProgress(progress.time, page.progress.time);
      CheckProgress(progress.bytes, page.progress.bytes);
      progress = page.progress;
      AppendRecords(page.records, records);
      if (!page.records.empty() && random.OneIn(4)) return page.next;
    }
  }
  return std::nullopt;
}

}  // namespace

IndexedTrace::IndexedTrace(const TestTrace& trace, size_t chunk_capacity) {
  trace.WriteOtf2(directory_ / "trace");
  CreateIndex(directory_ / "trace", chunk_capacity);
}

IndexedTrace::IndexedTrace(const fs::path& archive, size_t chunk_capacity) {
  CreateIndex(archive, chunk_capacity);
}

void IndexedTrace::CreateIndex(const fs::path& archive, size_t chunk_capacity) {
  const Archive opened_archive = ValueOrThrow(
      Archive::Find(ValueOrThrow(ConfinedDirectory::OpenRoot("/")), archive));
  ValueOrThrow(BuildIndex(opened_archive, directory_ / "index",
                          {.chunk_capacity = chunk_capacity}));
  BlockReader file = ValueOrThrow(
      BlockReader::Open(directory_ / "index", opened_archive.fingerprint()));
  index_ = ValueOrThrow(Index::Open(std::move(file), cache_));
}

std::vector<TestEvent> IndexedTrace::ReadRecords(Stream stream) const {
  return ReadAll(
      QueryEvents(*index_, {.stream = stream, .unsorted = true}, {}));
}

void AppendRecords(const RecordBatch& batch, std::vector<TestEvent>& records) {
  for (size_t i = 0; i < batch.size(); ++i) {
    records.push_back(ToTestEvent(batch, i));
  }
}

std::vector<TestEvent> ReadAll(const QueryResult& result) {
  std::vector<TestEvent> records;
  Page page;
  for (const auto& part : result.parts) {
    while (ValueOrThrow(part->Next({}, page))) {
      AppendRecords(page.records, records);
    }
  }
  return records;
}

std::vector<TestEvent> ReadWithRandomResumes(
    const std::function<QueryResult(Position)>& query, Random& random) {
  std::vector<TestEvent> records;
  std::optional<Position> start = Position();
  while (start) start = ReadUntilRandomPage(query(*start), random, records);
  return records;
}

TimeRange GenerateRandomWindow(const std::vector<TestEvent>& events,
                               Random& random) {
  const auto pick_bound = [&] {
    return random.PickElement(events).time +
           (random.OneIn(2) ? random.NextBelow(3) : random.NextLogUniform(20));
  };
  TimeRange window = {pick_bound(), pick_bound()};
  if (window.empty()) std::swap(window.first, window.last);
  if (random.OneIn(4)) window.last = window.first + random.NextLogUniform(12);
  if (random.OneIn(6)) window.first = 0;
  if (random.OneIn(6)) window.last = ~Ticks{0};
  return window;
}

}  // namespace traceq::testing
