// The system's gRPC is not instrumented, so TSan cannot see that starting an
// operation happens before its completion event on another thread. These
// definitions interpose on gRPC's functions and add that ordering.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>

namespace {

// Stands for all completion queues, because a call does not expose its queue.
char completion_queues;

template <typename Function>
Function* FindOriginal(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops,
                                      size_t nops, void* tag, void* reserved) {
  static auto* const kOriginal =
      FindOriginal<decltype(grpc_call_start_batch)>(__func__);
  __tsan_release(&completion_queues);
  return kOriginal(call, ops, nops, tag, reserved);
}

grpc_call_error grpc_server_request_registered_call(
    grpc_server* server, void* registered_method, grpc_call** call,
    gpr_timespec* deadline, grpc_metadata_array* request_metadata,
    grpc_byte_buffer** optional_payload,
    grpc_completion_queue* cq_bound_to_call,
    grpc_completion_queue* cq_for_notification, void* tag_new) {
  static auto* const kOriginal =
      FindOriginal<decltype(grpc_server_request_registered_call)>(__func__);
  __tsan_release(&completion_queues);
  return kOriginal(server, registered_method, call, deadline, request_metadata,
                   optional_payload, cq_bound_to_call, cq_for_notification,
                   tag_new);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq,
                                      gpr_timespec deadline, void* reserved) {
  static auto* const kOriginal =
      FindOriginal<decltype(grpc_completion_queue_next)>(__func__);
  const grpc_event event = kOriginal(cq, deadline, reserved);
  __tsan_acquire(&completion_queues);
  return event;
}
