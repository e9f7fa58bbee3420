// Tests the transport with a gRPC server in this process.

#include "server/grpc/service.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "storage/index/builder/index_builder.h"
#include "storage/index/format/index_directory.h"
#include "tests/server/execution/admission_metrics.h"
#include "tests/support/daemon.h"
#include "tests/support/fake_clock.h"
#include "tests/support/test_trace.h"
#include "traceq/v1/service.grpc.pb.h"

namespace traceq::testing {
namespace {

class RpcServiceTest : public ::testing::Test {
 protected:
  static constexpr uint64_t kEventCount = 100;

  // A ReadEvents call.
  struct EventStream {
    // Returns the number of records that remain.
    uint64_t ReadToEnd() {
      uint64_t record_count = 0;
      v1::ReadEventsResponse response;
      while (reader->Read(&response))
        record_count += response.page().columns().kinds().count();
      status = reader->Finish();
      return record_count;
    }

    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientReader<v1::ReadEventsResponse>> reader;
    grpc::Status status;
  };

  RpcServiceTest() {
    settings_.index_directory = directory_ / "index";
    settings_.memory_bytes = 192 << 20;
    const auto root = ValueOrThrow(ConfinedDirectory::OpenRoot(root_.path()));
    WriteIndexedTrace(root);
    services_ = std::make_unique<server::Services>(settings_, root, clock_);

    const std::string address = "unix:" + (directory_ / "socket").string();
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address, grpc::InsecureServerCredentials());
    service_ = server::RpcService::Register(builder, *services_);
    server_ = builder.BuildAndStart();
    service_->Start();

    // A small, fixed flow-control window makes an unread stream stall.
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 1024);
    channel_ = grpc::CreateCustomChannel(
        address, grpc::InsecureChannelCredentials(), arguments);
    stub_ = v1::TraceService::NewStub(channel_);
  }

  ~RpcServiceTest() override {
    stub_ = nullptr;
    channel_ = nullptr;
    server_->Shutdown(std::chrono::system_clock::now());
    service_->WaitForCalls();
  }

  // Each region's name is much larger than the flow-control window.
  void WriteIndexedTrace(const ConfinedDirectory& root) {
    TestTrace trace;
    for (RegionId id = 0; id < 3; ++id)
      trace.DefineRegion(id, std::string(100'000, 'a' + id));
    for (Ticks time = 0; time < kEventCount; time += 2)
      trace.AddCall(0, time, time + 1, time % 3);
    trace.WriteOtf2(root_ / "trace");
    const Archive archive = ValueOrThrow(Archive::Find(root, "trace"));
    fs::create_directory(settings_.index_directory);
    fs::permissions(settings_.index_directory, fs::perms::owner_all);
    ValueOrThrow(BuildIndex(
        archive,
        GetIndexPath(settings_.index_directory, archive.BuildKey(false)), {}));
  }

  std::unique_ptr<EventStream> StartStream(
      std::chrono::milliseconds timeout = std::chrono::seconds(60)) {
    auto stream = std::make_unique<EventStream>();
    stream->context.set_deadline(std::chrono::system_clock::now() + timeout);
    stream->reader = stub_->ReadEvents(&stream->context, request_);
    return stream;
  }

  // Sends `requests` to GetTrace as they are, and returns the call's status.
  grpc::Status SendRawRequests(const std::vector<std::string>& requests) {
    grpc::ClientContext context;
    grpc::CompletionQueue queue;
    const auto wait_for_operation = [&] {
      void* tag = nullptr;
      bool is_ok = false;
      queue.Next(&tag, &is_ok);
    };
    const auto call = grpc::GenericStub(channel_).PrepareCall(
        &context, "/traceq.v1.TraceService/GetTrace", &queue);
    call->StartCall(this);
    wait_for_operation();
    for (const std::string& request : requests) {
      const grpc::Slice slice(request);
      call->Write(grpc::ByteBuffer(&slice, 1), this);
      wait_for_operation();
    }
    call->WritesDone(this);
    wait_for_operation();
    grpc::Status status;
    call->Finish(&status, this);
    wait_for_operation();
    return status;
  }

  bool WaitForMetric(const std::string& name, uint64_t expected_value) const {
    return WaitUntil([&] {
      return GetAdmissionMetric(services_->admission, name) == expected_value;
    });
  }

  static size_t CountThreads() {
    return ListFileNames("/proc/self/task").size();
  }

  TempDirectory root_;
  TempDirectory directory_;
  FakeClock clock_;
  server::Settings settings_;
  std::unique_ptr<server::Services> services_;
  std::unique_ptr<server::RpcService> service_;
  std::unique_ptr<grpc::Server> server_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<v1::TraceService::Stub> stub_;
  v1::ReadEventsRequest request_ = MakeRequest<v1::ReadEventsRequest>("trace");
};

TEST_F(RpcServiceTest, ErrorDetailsArriveAsTrailingMetadata) {
  request_.mutable_options()->set_cursor(std::string(20'000, 'x'));
  const auto stream = StartStream();
  stream->ReadToEnd();
  EXPECT_EQ(stream->status.error_code(), grpc::INVALID_ARGUMENT);
  std::map<std::string, std::string> metadata;
  for (const auto& [key, value] : stream->context.GetServerTrailingMetadata())
    metadata[{key.begin(), key.end()}] = {value.begin(), value.end()};
  EXPECT_EQ(metadata["traceq-reason"], "INVALID_VALUE");
  EXPECT_EQ(metadata["traceq-field"], "cursor");
  EXPECT_EQ(metadata["traceq-value-bin"], std::string(256, 'x'));
}

TEST_F(RpcServiceTest, KeepsServingAfterMalformedOrMissingRequest) {
  EXPECT_EQ(SendRawRequests({"\xff"}).error_code(), grpc::INTERNAL);
  EXPECT_EQ(SendRawRequests({}).error_code(), grpc::INTERNAL);
  v1::GetTraceResponse response;
  grpc::ClientContext context;
  ASSERT_TRUE(stub_
                  ->GetTrace(&context,
                             MakeRequest<v1::GetTraceRequest>("trace"),
                             &response)
                  .ok());
  EXPECT_EQ(response.info().events(), kEventCount);
  EXPECT_TRUE(WaitForMetric("traceq_calls", 0));
}

// The short pool has memory for 8 calls, and the clock does not advance.
TEST_F(RpcServiceTest, StalledAndWaitingCallsHoldNoThreads) {
  constexpr size_t kCallCount = 80;
  request_.mutable_options()->set_batch_size(10);
  EXPECT_EQ(StartStream()->ReadToEnd(), kEventCount);
  const size_t initial_thread_count = CountThreads();
  std::vector<std::unique_ptr<EventStream>> streams;
  streams.reserve(kCallCount);
  for (size_t i = 0; i < kCallCount; ++i) streams.push_back(StartStream());
  ASSERT_TRUE(WaitForMetric("traceq_calls_waiting", kCallCount - 8));
  EXPECT_TRUE(WaitUntil(
      [&] { return CountThreads() < initial_thread_count + kCallCount / 4; }));

  for (const auto& stream : streams) stream->context.TryCancel();
  EXPECT_TRUE(WaitForMetric("traceq_calls", 0));
  EXPECT_TRUE(WaitForMetric("traceq_memory_reserved_bytes", 0));
}

TEST_F(RpcServiceTest, WaitEndsAtDeadlineOrAfterPreemption) {
  request_.mutable_options()->set_batch_size(10);
  std::vector<std::unique_ptr<EventStream>> stalled_streams;
  stalled_streams.reserve(8);
  for (int i = 0; i < 8; ++i) stalled_streams.push_back(StartStream());
  ASSERT_TRUE(WaitForMetric("traceq_memory_reserved_bytes", 16 << 20));

  const auto expiring = StartStream(std::chrono::milliseconds(200));
  EXPECT_EQ(expiring->ReadToEnd(), 0);
  EXPECT_EQ(expiring->status.error_code(), grpc::DEADLINE_EXCEEDED);
  EXPECT_TRUE(WaitForMetric("traceq_calls", 8));

  const auto waiter = StartStream();
  ASSERT_TRUE(WaitUntil([&] {
    clock_.Advance(absl::Seconds(1));
    return GetAdmissionMetric(services_->admission,
                              "traceq_calls_displaced_total") > 0;
  }));
  EXPECT_EQ(waiter->ReadToEnd(), kEventCount);
  for (const auto& stream : stalled_streams)
    EXPECT_EQ(stream->ReadToEnd(), kEventCount);
}

}  // namespace
}  // namespace traceq::testing
