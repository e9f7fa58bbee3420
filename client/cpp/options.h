#ifndef CLIENT_CPP_OPTIONS_H_
#define CLIENT_CPP_OPTIONS_H_

#include <functional>
#include <string>

#include "absl/time/time.h"
#include "client/cpp/record_stream.h"

namespace traceq::client {

struct ConnectOptions {
  // TCP credentials. An empty field defaults to its environment variable:
  // TRACEQ_TOKEN_FILE or else TRACEQ_TOKEN, TRACEQ_CA, TRACEQ_CERT and
  // TRACEQ_KEY. TLS is used for non-loopback addresses, and whenever a CA,
  // certificate or key is set.
  std::string token = {};
  std::string token_file = {};
  std::string ca_file = {};
  std::string cert_file = {};
  std::string key_file = {};

  // How long to keep reconnecting after a disconnection, provided that the
  // daemon has responded before. Streams resume from their cursors.
  absl::Duration retry_for = absl::Minutes(1);
  // Whether ssh may prompt for a password.
  bool may_prompt = true;
};

struct CallOptions {
  OnIndexing on_indexing = {};
  absl::Time deadline = absl::InfiniteFuture();
  // Called once per disconnection, before the first retry.
  std::function<void()> on_reconnecting = {};
};

}  // namespace traceq::client

#endif  // CLIENT_CPP_OPTIONS_H_
