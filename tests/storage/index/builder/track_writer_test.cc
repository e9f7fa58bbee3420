#include "storage/index/builder/track_writer.h"

#include <memory>

#include "gtest/gtest.h"
#include "tests/support/files.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

class TrackWriterTest : public ::testing::Test {
 protected:
  // Returns a writer that has one buffered record.
  std::unique_ptr<TrackWriter> StartTrack() {
    auto writer = std::make_unique<TrackWriter>(state_, Stream::kEvents, 3);
    writer->batch().Append<kinds::kEnter>(10, {1});
    writer->Commit();
    return writer;
  }

  const TempDirectory directory_;
  const std::unique_ptr<BlockWriter> file_ =
      ValueOrThrow(BlockWriter::Create(directory_ / "index", 1));
  const Definitions definitions_;
  const Ranks ranks_{definitions_};
  const Regions regions_{definitions_};
  IndexBuildState state_ = {.definitions = definitions_,
                            .ranks = ranks_,
                            .regions = regions_,
                            .file = *file_,
                            .chunk_capacity = 16};
};

TEST_F(TrackWriterTest, FinishAddsTrackToManifest) {
  StartTrack()->Finish();
  EXPECT_FALSE(file_->failed());
  const MutexLock lock(state_.mutex);
  const TrackEntry* track = state_.manifest.FindTrack(Stream::kEvents, 3);
  ASSERT_NE(track, nullptr);
  EXPECT_EQ(track->record_count, 1U);
}

TEST_F(TrackWriterTest, UnfinishedTrackFailsBuild) {
  StartTrack().reset();
  EXPECT_EQ(file_->Publish({}).code(), absl::StatusCode::kInternal);
  EXPECT_FALSE(fs::exists(directory_ / "index"));
}

}  // namespace
}  // namespace traceq::testing
