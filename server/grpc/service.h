#ifndef SERVER_GRPC_SERVICE_H_
#define SERVER_GRPC_SERVICE_H_

#include <memory>

#include "server/execution/services.h"

namespace grpc {
class ServerBuilder;
}  // namespace grpc

namespace traceq::server {

// Serves the methods of the registry as TraceService. It must outlive the
// server that it is registered with.
class RpcService {
 public:
  // Registers a new service with `builder`. `services` must outlive it.
  static std::unique_ptr<RpcService> Register(grpc::ServerBuilder& builder,
                                              Services& services);
  virtual ~RpcService() = default;

  // Starts to accept calls. The server must have been started.
  virtual void Start() = 0;

  // Returns when all calls have ended. Call it after the server's Shutdown(),
  // and before the server is destroyed.
  virtual void WaitForCalls() = 0;
};

}  // namespace traceq::server

#endif  // SERVER_GRPC_SERVICE_H_
