// Tests the import of unusual and corrupt CLOG2 files.

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "storage/import/clog2/translator.h"
#include "tests/support/clog2_writer.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Clog2Import : public ::testing::Test {
 protected:
  void WriteCalls(int call_count) {
    Clog2Writer log(path_, 2);
    for (int i = 0; i < 2 * call_count; ++i) {
      log.WriteEvent(1 + i * 1e-6, i / 2 % 2, 160 + i % 2);
    }
    log.Finish();
  }

  TempDirectory directory_;
  fs::path path_ = directory_ / "t.clog2";
};

TEST_F(Clog2Import, ResolvesIdsByDefinitionThenByRangeInBothByteOrders) {
  for (const bool big_endian : {true, false}) {
    Clog2Writer log(path_, 2, big_endian);
    log.WriteEvent(-0.25, 0, 1);
    log.WriteEvent(0, 0, 160);
    log.WriteEvent(0.0000000016, 0, 161);
    log.WriteEvent(1, 0, 2);
    log.WriteEvent(1, 1, 0);
    log.WriteEvent(2, 1, 700, "", /*thread=*/3);
    log.WriteEvent(3, 1, 701, "", 3);
    log.DefineState(1, 2, "custom");
    log.Finish();
    const IndexedTrace index(path_);
    std::vector<std::string> events;
    for (const TestEvent& event : index.ReadRecords()) {
      events.push_back(absl::StrCat(
          event.time, " ", absl::Hex(event.location), " ",
          kKinds[event.kind].name, " ",
          index->definitions().GetName(Type::kRegion, event.row[0])));
    }
    EXPECT_THAT(
        events,
        ElementsAre("0 0 enter custom", "250000000 0 enter MPI_Send",
                    "250000002 0 leave MPI_Send", "1250000000 0 leave custom",
                    "1250000000 1 solo event 0",
                    "2250000000 300000001 enter state 700",
                    "3250000000 300000001 leave state 700"));
    EXPECT_THAT(index->properties(), ::testing::Contains(::testing::Pair(
                                         "time_offset_ns", "250000000")));
    EXPECT_EQ(index->ranks().GetWorldRank(0x3'0000'0001), 1);
  }
}

TEST_F(Clog2Import, ReleasesRoutingBuffersOfInactiveRanks) {
  constexpr int kRankCount = 20;
  constexpr int kEventsPerRank = 1000;
  Clog2Writer log(path_, kRankCount);
  for (int i = 0; i < kRankCount * kEventsPerRank; ++i) {
    log.WriteEvent(i, i / kEventsPerRank, 160);
  }
  log.Finish();
  const ConfinedDirectory directory =
      ValueOrThrow(ConfinedDirectory::OpenRoot(directory_.path()));
  const std::string name = path_.filename();
  const auto preamble =
      ValueOrThrow(clog2::Preamble::Read(ValueOrThrow(directory.Open(name))));
  const auto create_reader = [&](uint64_t offset, uint64_t bytes) {
    return clog2::SliceReader(directory, name, preamble, {0, offset, bytes});
  };
  const std::vector slice_metadata = {clog2::SliceMetadata::FromSlice(
      create_reader(clog2::kPreambleBytes, preamble.blocks_end), preamble)};
  Definitions definitions;
  DefinitionBuilder builder(definitions);
  clog2::TranslationContext translation;
  ValueOrThrow(translation.processes.AddFile(preamble, slice_metadata));
  translation.locations =
      translation.processes.DefineProcesses(builder, definitions);

  clog2::RoutedSlice slice;
  for (uint64_t offset = clog2::kPreambleBytes; offset < preamble.blocks_end;
       offset += Clog2Writer::kBlockBytes) {
    ASSERT_EQ(
        slice.RouteRecords(translation,
                           create_reader(offset, Clog2Writer::kBlockBytes), 0),
        0);
  }
  EXPECT_THAT(std::ranges::count_if(slice.buckets,
                                    [](const auto& bucket) {
                                      return bucket.entries.capacity() > 0;
                                    }),
              ::testing::AnyOf(1, 2));
}

TEST_F(Clog2Import, KeepsRawPayloadThatMismatchesItsFormat) {
  Clog2Writer log(path_, 1);
  log.DefineState(600, 601, "fits", "n=%h");
  log.DefineState(602, 603, "oversized", "%l%l%l%l%d");
  log.DefineState(604, 605, "unknown specifier", "%q");
  for (const int id : {600, 602, 604}) log.WriteEvent(1, 0, id, "\xFF\xFE");
  log.Finish();
  const IndexedTrace index(path_);
  std::vector<std::string> names;
  for (const TestEvent& event : index.ReadRecords()) {
    names.push_back(index->definitions().GetName(Type::kAttribute,
                                                 event.attributes.back().id));
  }
  EXPECT_THAT(names, ElementsAre("n", "payload_bytes", "payload_bytes"));
  EXPECT_EQ(index.ReadRecords()[0].attributes[0].value, -2);
}

TEST_F(Clog2Import, RecoversPrefixOfTruncatedFile) {
  WriteCalls(100'000);
  const std::vector<TestEvent> all_events = IndexedTrace(path_).ReadRecords();
  ASSERT_EQ(all_events.size(), 200'000);
  for (const size_t block_count : {1000, 3, 0}) {
    fs::resize_file(path_, 1024 + block_count * Clog2Writer::kBlockBytes + 100);
    const IndexedTrace index(path_);
    EXPECT_EQ(index->CountEvents(), block_count * 127 + 3);
    EXPECT_THAT(index->anomalies()[Anomaly::kFileCut].examples,
                ElementsAre(HasSubstr("t.clog2 at byte")));
  }
}

TEST_F(Clog2Import, SkipsOnlyRemainderOfCorruptBlock) {
  for (const char fill : {'\0', 'x'}) {
    WriteCalls(1000);
    OverwriteBytes(path_, 1024 + Clog2Writer::kBlockBytes + 10 * 32 + 5,
                   std::string(300, fill));
    const IndexedTrace index(path_);
    EXPECT_EQ(index->CountEvents(), 2000 - 117);
    EXPECT_THAT(index->anomalies()[Anomaly::kFileDamaged].examples,
                ElementsAre(HasSubstr("t.clog2 at byte 5440")));
  }
}

TEST_F(Clog2Import, RejectsUnreadableFileWithCause) {
  const auto throws_with_message = [](const char* expected_message) {
    return ::testing::ThrowsMessage<std::runtime_error>(
        HasSubstr(expected_message));
  };
  const auto build_index = [&] { IndexedTrace{path_}; };
  WriteCalls(1);
  OverwriteBytes(path_, 5, "03.00");
  EXPECT_THAT(build_index, throws_with_message("CLOG-03.00"));
  WriteCalls(1);
  fs::resize_file(path_, 500);
  EXPECT_THAT(build_index, throws_with_message("preamble"));
  WriteFile(path_, "text");
  EXPECT_THAT(build_index, throws_with_message("not a CLOG2 file"));
}

}  // namespace
}  // namespace traceq::testing
