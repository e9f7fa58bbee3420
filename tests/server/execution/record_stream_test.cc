#include "server/execution/record_stream.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "proto/batch.h"
#include "server/handlers/records.h"
#include "storage/base/error.h"
#include "tests/server/execution/admission_metrics.h"
#include "tests/server/execution/fake_trace_source.h"
#include "tests/support/fake_clock.h"

namespace traceq::testing {
namespace {

// Records the pages of a call. A write stays pending until CompleteWrite().
class FakeTransport final : public server::Transport {
 public:
  bool IsCancelled() const override { return is_cancelled; }
  bool IsWritable() const override { return !has_pending_write_; }
  void StartWrite(const google::protobuf::Message& response) override {
    EXPECT_FALSE(has_pending_write_);
    has_pending_write_ = true;
    AddPage(response);
  }
  void CompleteWrite() { has_pending_write_ = false; }

  void AddPage(const google::protobuf::Message& response) {
    v1::ReadEventsResponse parsed;
    EXPECT_TRUE(parsed.ParseFromString(response.SerializeAsString()));
    pages.push_back(parsed.page());
  }

  std::atomic<bool> is_cancelled = false;
  std::vector<v1::RecordPage> pages;

 private:
  bool has_pending_write_ = false;
};

// Calls `before_read` before each page of another reader.
class InterceptingReader final : public RecordReader {
 public:
  InterceptingReader(std::unique_ptr<RecordReader> reader,
                     std::function<absl::Status()> before_read,
                     std::shared_ptr<const int> lifetime_token)
      : reader_(std::move(reader)),
        before_read_(std::move(before_read)),
        lifetime_token_(std::move(lifetime_token)) {}

  absl::StatusOr<bool> Next(PageLimits limits, Page& page) override {
    RETURN_IF_ERROR(before_read_());
    return reader_->Next(limits, page);
  }

 private:
  const std::unique_ptr<RecordReader> reader_;
  const std::function<absl::Status()> before_read_;
  const std::shared_ptr<const int> lifetime_token_;
};

// Streams a trace of 200 events at the times 0 to 199.
class RecordStreamTest : public ::testing::Test {
 protected:
  using Times = std::vector<uint64_t>;
  static constexpr uint64_t kEventCount = 200;
  static constexpr uint64_t kLongPoolBytes = 16 << 20;

  // One call, and the client that reads it.
  struct TestStream {
    // Handles one event. Returns false if the call has ended.
    bool Resume() {
      const std::optional<server::CallResult> result = handler->Resume();
      if (!result) return true;
      status = result->status();
      if (result->ok()) transport.AddPage(***result);
      handler = nullptr;
      return false;
    }

    absl::Status ReadToEnd() {
      for (int i = 0; i < 1000; ++i) {
        transport.CompleteWrite();
        if (!Resume()) return status;
      }
      return absl::InternalError("the stream does not end");
    }

    Times DecodeTimes() const {
      Times times;
      wire::Schema schema;
      for (const v1::RecordPage& page : transport.pages) {
        if (page.has_header())
          schema.SetHeader(std::make_shared<v1::Header>(page.header()));
        for (const v1::Row& row : page.rows()) times.push_back(row.time());
        if (!page.has_columns()) continue;
        wire::Batch batch;
        EXPECT_TRUE(batch.Decode(schema, page.columns()));
        times.append_range(batch.times());
      }
      return times;
    }

    size_t CountHeaders() const {
      return std::ranges::count_if(transport.pages,
                                   &v1::RecordPage::has_header);
    }

    v1::ReadOptions options;
    FakeTransport transport;
    std::atomic<int> wake_count = 0;
    std::unique_ptr<server::AdmissionController::Reservation> reservation;
    std::unique_ptr<server::CallHandler> handler;
    absl::Status status;
  };

  static TestTrace CreateTrace() {
    TestTrace trace;
    for (RegionId region = 0; region < 4; ++region)
      trace.DefineRegion(region, "region" + std::to_string(region));
    for (Ticks time = 0; time < kEventCount; time += 2)
      trace.AddCall(0, time, time + 1, time / 2 % 4);
    return trace;
  }

  static Times MakeTimes(uint64_t begin = 0, uint64_t end = kEventCount) {
    Times times(end - begin);
    std::ranges::iota(times, begin);
    return times;
  }

  RecordStreamTest() {
    options_.set_batch_size(10);
    // An unsorted query reads each chunk only when a page needs it.
    request_.set_unsorted(true);
  }

  // Plans ReadEvents as a deferred query that needs the whole long pool.
  absl::StatusOr<server::QueryPlan> Plan(const server::PlanContext& context) {
    return server::QueryPlan(
        kLongPoolBytes, [this, &context]() -> absl::StatusOr<QueryResult> {
          ++start_count_;
          ASSIGN_OR_RETURN(server::QueryPlan plan,
                           server::PlanReadEvents(request_, context));
          ASSIGN_OR_RETURN(QueryResult result, std::move(plan).CreateResult());
          for (std::unique_ptr<RecordReader>& part : result.parts) {
            part = std::make_unique<InterceptingReader>(
                std::move(part),
                [this, &context] {
                  if (!before_read_) return absl::OkStatus();
                  return before_read_(context.query_context);
                },
                lifetime_token_);
          }
          return result;
        });
  }

  std::unique_ptr<TestStream> StartStream(uint64_t query_hash = 1) {
    auto stream = std::make_unique<TestStream>();
    stream->options = options_;
    stream->reservation = ValueOrThrow(admission_.AdmitCall(
        "", [stream = stream.get()] { ++stream->wake_count; }));
    stream->handler = std::make_unique<server::RecordStreamHandler>(
        server::QueryRequest{"trace", stream->options, query_hash,
                             std::bind_front(&RecordStreamTest::Plan, this)},
        server::QueryEnvironment{source_, *stream->reservation, clock_},
        v1::ReadEventsResponse::default_instance(), stream->transport);
    return stream;
  }

  std::unique_ptr<TestStream> ReadStream() {
    std::unique_ptr<TestStream> stream = StartStream();
    EXPECT_EQ(stream->ReadToEnd(), absl::OkStatus());
    return stream;
  }

  int CountLiveReaders() const { return lifetime_token_.use_count() - 1; }
  uint64_t GetReservedBytes() const {
    return GetAdmissionMetric(admission_, "traceq_memory_reserved_bytes");
  }

  FakeClock clock_;
  server::AdmissionController admission_{4 * kLongPoolBytes, 2, clock_};
  FakeTraceSource source_{CreateTrace()};
  v1::ReadEventsRequest request_;
  v1::ReadOptions options_;
  std::function<absl::Status(QueryContext&)> before_read_;
  int start_count_ = 0;
  const std::shared_ptr<const int> lifetime_token_ = std::make_shared<int>();
};

TEST_F(RecordStreamTest, SmallResultIsOneMessage) {
  options_.clear_batch_size();
  const auto stream = ReadStream();
  ASSERT_EQ(stream->transport.pages.size(), 1);
  const v1::RecordPage& page = stream->transport.pages[0];
  EXPECT_TRUE(page.header().trace().complete());
  EXPECT_TRUE(page.finished());
  EXPECT_EQ(page.names_size(), 4);
  EXPECT_EQ(page.progress().time().current(), page.progress().time().maximum());
  EXPECT_EQ(stream->DecodeTimes(), MakeTimes());
  EXPECT_EQ(GetReservedBytes(), 0);
}

TEST_F(RecordStreamTest, PagesRespectBatchSizeAndSendEachNameOnce) {
  const auto stream = ReadStream();
  EXPECT_EQ(stream->DecodeTimes(), MakeTimes());
  EXPECT_EQ(stream->CountHeaders(), 1);
  int name_count = 0;
  for (const v1::RecordPage& page : stream->transport.pages) {
    EXPECT_LE(page.columns().kinds().count(), 10);
    EXPECT_EQ(page.finished(), &page == &stream->transport.pages.back());
    name_count += page.names_size();
  }
  EXPECT_EQ(name_count, 4);
}

TEST_F(RecordStreamTest, LimitEndsStreamWithCursorOfNextRecord) {
  options_.set_limit(25);
  const auto stream = ReadStream();
  EXPECT_EQ(stream->DecodeTimes(), MakeTimes(0, 25));
  EXPECT_FALSE(stream->transport.pages.back().finished());

  options_.set_cursor(stream->transport.pages.back().cursor());
  options_.set_skip(7);
  EXPECT_EQ(ReadStream()->DecodeTimes(), MakeTimes(32, 57));
}

TEST_F(RecordStreamTest, EachCursorResumesAfterItsPageInEitherEncoding) {
  options_.set_batch_size(45);
  const auto stream = ReadStream();
  options_.set_encoding(v1::ENCODING_ROWS);
  uint64_t delivered_count = 0;
  for (const v1::RecordPage& page : stream->transport.pages) {
    delivered_count += page.columns().kinds().count();
    options_.set_cursor(page.cursor());
    EXPECT_EQ(ReadStream()->DecodeTimes(), MakeTimes(delivered_count));
  }
  EXPECT_EQ(delivered_count, kEventCount);
}

TEST_F(RecordStreamTest, SkipDoesNotOverflowCountOfCursor) {
  const server::Cursor cursor = {.fingerprint = source_.archive_version,
                                 .delivered_count = 5};
  options_.set_cursor(cursor.Encode(1));
  options_.set_skip(1);
  EXPECT_EQ(ReadStream()->DecodeTimes(), MakeTimes(6));

  options_.set_skip(UINT64_MAX - 2);
  const auto stream = ReadStream();
  EXPECT_EQ(stream->DecodeTimes(), Times());
  EXPECT_TRUE(stream->transport.pages.back().finished());
}

TEST_F(RecordStreamTest, RejectsCursorOfOtherQueryOrArchiveVersion) {
  options_.set_cursor(ReadStream()->transport.pages[0].cursor());
  const absl::Status status = StartStream(/*query_hash=*/2)->ReadToEnd();
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  EXPECT_EQ(GetErrorDetails(status).field, "cursor");

  ++source_.archive_version;
  EXPECT_TRUE(absl::IsAborted(StartStream()->ReadToEnd()));
}

TEST_F(RecordStreamTest, DropsIndexingPagesWhileClientIsStalled) {
  source_.indexing_steps = {10, 20, 30};
  const auto stream = StartStream();
  ASSERT_TRUE(stream->Resume());
  ASSERT_EQ(stream->transport.pages.size(), 1);
  EXPECT_EQ(stream->transport.pages[0].indexing().current(), 10);
  EXPECT_EQ(stream->transport.pages[0].indexing().maximum(), 30);
  EXPECT_EQ(stream->transport.pages[0].cursor(), "");

  EXPECT_EQ(stream->ReadToEnd(), absl::OkStatus());
  EXPECT_TRUE(stream->transport.pages[1].has_header());
  EXPECT_EQ(stream->DecodeTimes(), MakeTimes());
}

TEST_F(RecordStreamTest, SlowQueryWritesProgressPagesFromItsOwnThreadOnly) {
  options_.clear_batch_size();
  const auto stream = StartStream();
  const std::vector<v1::RecordPage>& pages = stream->transport.pages;
  before_read_ = [&](QueryContext& context) {
    if (!pages.empty()) return absl::OkStatus();
    const auto report = [&] { EXPECT_TRUE(context.AdvanceProgress(0).ok()); };
    clock_.Advance(absl::Milliseconds(99));
    report();
    clock_.Advance(absl::Milliseconds(1));
    std::thread(report).join();
    EXPECT_EQ(pages.size(), 0);
    report();
    EXPECT_EQ(pages.size(), 1);
    clock_.Advance(absl::Seconds(1));
    report();  // The first page is still being written.
    return absl::OkStatus();
  };
  EXPECT_EQ(stream->ReadToEnd(), absl::OkStatus());
  ASSERT_EQ(pages.size(), 2);
  EXPECT_TRUE(pages[0].has_header());
  EXPECT_FALSE(pages[0].has_columns());
  EXPECT_EQ(stream->DecodeTimes(), MakeTimes());
}

TEST_F(RecordStreamTest, PreemptedCallResumesWithoutGapOrRepeat) {
  const auto stalled = StartStream();
  for (int i = 0; i < 3; ++i) {
    stalled->transport.CompleteWrite();
    ASSERT_TRUE(stalled->Resume());
  }
  clock_.Advance(absl::Milliseconds(250));
  const auto waiter = StartStream();
  ASSERT_TRUE(waiter->Resume());
  EXPECT_EQ(stalled->wake_count, 1);
  EXPECT_EQ(CountLiveReaders(), 1);
  EXPECT_EQ(start_count_, 1);  // The deferred work waits for admission.

  ASSERT_TRUE(stalled->Resume());
  EXPECT_EQ(CountLiveReaders(), 0);
  EXPECT_EQ(waiter->wake_count, 1);
  EXPECT_EQ(waiter->ReadToEnd(), absl::OkStatus());
  EXPECT_EQ(waiter->DecodeTimes(), MakeTimes());

  EXPECT_EQ(stalled->ReadToEnd(), absl::OkStatus());
  EXPECT_EQ(start_count_, 3);
  EXPECT_EQ(stalled->DecodeTimes(), MakeTimes());
  EXPECT_EQ(stalled->CountHeaders(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(stalled->transport.pages, {},
                                     [](const v1::RecordPage& page) {
                                       return page.progress().bytes().current();
                                     }));
}

TEST_F(RecordStreamTest, StallTimeoutGrowsWithRestartCost) {
  before_read_ = [&](QueryContext&) {
    clock_.Advance(absl::Milliseconds(50));
    return absl::OkStatus();
  };
  const auto stalled = StartStream();
  ASSERT_TRUE(stalled->Resume());
  clock_.Advance(absl::Milliseconds(749));
  const auto waiter = StartStream();
  ASSERT_TRUE(waiter->Resume());
  EXPECT_FALSE(stalled->reservation->IsPreemptionRequested());

  clock_.Advance(absl::Milliseconds(1));
  const auto second_waiter = StartStream();
  ASSERT_TRUE(second_waiter->Resume());
  EXPECT_TRUE(stalled->reservation->IsPreemptionRequested());
}

TEST_F(RecordStreamTest, CancellationEndsWaitingAndStalledCalls) {
  const auto stalled = StartStream();
  const auto waiter = StartStream();
  ASSERT_TRUE(stalled->Resume());
  ASSERT_TRUE(waiter->Resume());
  for (TestStream* stream : {waiter.get(), stalled.get()}) {
    stream->transport.is_cancelled = true;
    EXPECT_FALSE(stream->Resume());
    EXPECT_TRUE(absl::IsCancelled(stream->status));
    EXPECT_EQ(GetAdmissionMetric(admission_, "traceq_calls_waiting"), 0);
  }
  EXPECT_EQ(GetReservedBytes(), 0);
}

TEST_F(RecordStreamTest, CancellationStopsRunningQuery) {
  const auto stream = StartStream();
  before_read_ = [&](QueryContext& context) {
    stream->transport.is_cancelled = true;
    const absl::Status status = context.AdvanceProgress(0);
    EXPECT_TRUE(absl::IsCancelled(status));
    return status;
  };
  EXPECT_TRUE(absl::IsCancelled(stream->ReadToEnd()));
}

TEST_F(RecordStreamTest, RevokedAccessEndsStreamBeforeNextPage) {
  const auto stream = StartStream();
  ASSERT_TRUE(stream->Resume());
  source_.access_status = absl::PermissionDeniedError("revoked");
  EXPECT_EQ(stream->ReadToEnd(), source_.access_status);
  EXPECT_EQ(stream->transport.pages.size(), 1);
}

TEST_F(RecordStreamTest, QueryReservationsAddUpInAdmissionAndShrink) {
  before_read_ = [&](QueryContext& context) {
    MemoryReservation first = context.CreateReservation();
    MemoryReservation second = context.CreateReservation();
    EXPECT_TRUE(first.Resize(8 << 20).ok());
    EXPECT_TRUE(second.Resize(4 << 20).ok());
    EXPECT_EQ(GetReservedBytes(), kLongPoolBytes + (12 << 20));
    first.Release();
    EXPECT_LT(GetReservedBytes(), kLongPoolBytes + (5 << 20));
    return second.Resize(kLongPoolBytes + 1);
  };
  const absl::Status status = StartStream()->ReadToEnd();
  EXPECT_EQ(GetErrorDetails(status).reason, error_reasons::kMemoryLimit);
  EXPECT_EQ(GetReservedBytes(), 0);
}

TEST_F(RecordStreamTest, RebuildsCorruptIndexAndContinues) {
  const auto stream = StartStream();
  ASSERT_TRUE(stream->Resume());
  source_.file->Truncate(0);
  EXPECT_EQ(stream->ReadToEnd(), absl::OkStatus());
  EXPECT_EQ(source_.discard_count, 1);
  EXPECT_EQ(stream->DecodeTimes(), MakeTimes());
  EXPECT_EQ(stream->CountHeaders(), 1);
}

TEST_F(RecordStreamTest, AbortsIfArchiveChangedBeforeRebuild) {
  const auto stream = StartStream();
  ASSERT_TRUE(stream->Resume());
  source_.file->Truncate(0);
  ++source_.archive_version;
  EXPECT_TRUE(absl::IsAborted(stream->ReadToEnd()));
}

TEST_F(RecordStreamTest, RebuildsCorruptIndexOnlyOnce) {
  source_.on_opened = [&] { source_.file->Truncate(0); };
  EXPECT_TRUE(absl::IsDataLoss(StartStream()->ReadToEnd()));
  EXPECT_EQ(source_.discard_count, 1);
}

TEST_F(RecordStreamTest, KeepsIndexAfterTransientReadError) {
  source_.on_opened = [&] { source_.file->FailReads(); };
  EXPECT_TRUE(absl::IsUnavailable(StartStream()->ReadToEnd()));
  EXPECT_EQ(source_.discard_count, 0);
}

TEST_F(RecordStreamTest, KeepsIndexIfAnotherOneIsCorrupt) {
  before_read_ = [](QueryContext&) {
    return AttachDetails(
        absl::DataLossError("bad checksum"),
        {.reason = error_reasons::kIndexCorrupt, .path = "other_index"});
  };
  EXPECT_TRUE(absl::IsDataLoss(StartStream()->ReadToEnd()));
  EXPECT_EQ(source_.discard_count, 0);
}

}  // namespace
}  // namespace traceq::testing
