#ifndef CLIENT_CPP_CREDENTIALS_H_
#define CLIENT_CPP_CREDENTIALS_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/cpp/endpoint.h"
#include "client/cpp/options.h"

namespace traceq::client {

// A string member is empty if it is not configured.
struct Credentials {
  bool uses_tls = false;
  std::string token = {};
  // The contents of PEM files.
  std::string ca = {};
  std::string cert = {};
  std::string key = {};
};

// Reads the credentials that `options` or the environment name. Only a TCP
// `endpoint` has any.
absl::StatusOr<Credentials> LoadCredentials(const Endpoint& endpoint,
                                            const ConnectOptions& options);

}  // namespace traceq::client

#endif  // CLIENT_CPP_CREDENTIALS_H_
