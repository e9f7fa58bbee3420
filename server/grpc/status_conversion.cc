#include "server/grpc/status_conversion.h"

#include <cstddef>

#include "proto/error_metadata.h"
#include "server/runtime/remedies.h"
#include "storage/base/error.h"
#include "storage/model/definitions.h"

namespace traceq::server {
namespace {

// Percent-encoding can triple the size of a message.
constexpr size_t kMaxMessageBytes = 2000;
constexpr size_t kMaxDetailBytes = 256;

// Returns valid UTF-8 of at most `max_bytes`.
std::string TruncateAsUtf8(absl::string_view bytes, size_t max_bytes) {
  std::string text = ToUtf8(bytes);
  if (text.size() <= max_bytes) return text;
  const auto is_continuation = [](char byte) { return (byte & 0xC0) == 0x80; };
  size_t size = max_bytes;
  while (is_continuation(text[size])) --size;
  text.resize(size);
  return text;
}

}  // namespace

WireStatus ConvertToWireStatus(const absl::Status& status) {
  if (status.ok()) return {grpc::Status::OK};
  WireStatus result = {
      {static_cast<grpc::StatusCode>(status.code()),
       TruncateAsUtf8(AddDaemonRemedy(status).message(), kMaxMessageBytes)}};
  const auto add_detail = [&](const char* key, const std::string& value) {
    if (value.empty()) return;
    result.trailing_metadata.emplace_back(
        key, TruncateAsUtf8(value, kMaxDetailBytes));
  };
  const ErrorDetails details = GetErrorDetails(status);
  add_detail(wire::kReasonMetadataKey, details.reason);
  add_detail(wire::kFieldMetadataKey, details.field);
  add_detail(wire::kValueMetadataKey, details.value);
  return result;
}

}  // namespace traceq::server
