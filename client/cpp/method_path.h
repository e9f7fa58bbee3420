#ifndef CLIENT_CPP_METHOD_PATH_H_
#define CLIENT_CPP_METHOD_PATH_H_

#include <google/protobuf/message.h>

#include <string>

namespace traceq::client {

// Returns the gRPC path of the TraceService method that takes `request`, which
// must be of a generated class. The request of the method X is named XRequest.
std::string GetMethodPath(const google::protobuf::Message& request);

}  // namespace traceq::client

#endif  // CLIENT_CPP_METHOD_PATH_H_
