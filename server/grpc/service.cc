#include "server/grpc/service.h"

#include <grpcpp/server_builder.h>

#include <cstddef>

#include "absl/container/flat_hash_map.h"
#include "server/grpc/event_loop.h"
#include "server/grpc/server_call.h"
#include "server/handlers/method_registry.h"
#include "storage/base/mutex.h"
#include "traceq/v1/service.grpc.pb.h"

namespace traceq::server {
namespace {

// The generated base class gives gRPC and its reflection service the methods'
// names, at the indices that they have in the service descriptor.
class AsyncTraceService final : public RpcService,
                                private ServerCall::Owner,
                                private v1::TraceService::Service {
 public:
  AsyncTraceService(grpc::ServerBuilder& builder, Services& services)
      : services_(services), loop_(builder.AddCompletionQueue()) {
    for (const Method& method : GetMethods()) {
      const int index = FindMethodDescriptor(method.name)->index();
      method_indices_[&method] = index;
      MarkMethodRaw(index);
    }
    builder.RegisterService(this);
  }

  void Start() override {
    for (const Method& method : GetMethods())
      ServerCall::Accept(method, services_, loop_, *this);
    loop_.Start();
  }

  void WaitForCalls() override {
    const MutexLock lock(mutex_);
    while (call_count_ > 0) calls_ended_.Wait(mutex_);
  }

 private:
  void RequestCall(const Method& method, grpc::ServerContext& context,
                   grpc::ByteBuffer& request, ServerCall::Writer& writer,
                   EventLoop::Operation& operation) override {
    {
      const MutexLock lock(mutex_);
      ++call_count_;
    }
    RequestAsyncServerStreaming(method_indices_.at(&method), &context, &request,
                                &writer, &loop_.queue(), &loop_.queue(),
                                &operation);
  }

  void OnCallDeleted() override {
    const MutexLock lock(mutex_);
    --call_count_;
    if (call_count_ == 0) calls_ended_.NotifyAll();
  }

  Services& services_;
  absl::flat_hash_map<const Method*, int> method_indices_;
  Mutex mutex_;
  ConditionVariable calls_ended_;
  // Includes the call that each method is waiting for.
  size_t call_count_ ABSL_GUARDED_BY(mutex_) = 0;
  EventLoop loop_;
};

}  // namespace

std::unique_ptr<RpcService> RpcService::Register(grpc::ServerBuilder& builder,
                                                 Services& services) {
  return std::make_unique<AsyncTraceService>(builder, services);
}

}  // namespace traceq::server
