#ifndef SERVER_HANDLERS_METHOD_REGISTRY_H_
#define SERVER_HANDLERS_METHOD_REGISTRY_H_

#include <span>

#include "server/handlers/method.h"

namespace traceq::server {

// Returns every RPC of service.proto.
std::span<const Method> GetMethods();

}  // namespace traceq::server

#endif  // SERVER_HANDLERS_METHOD_REGISTRY_H_
