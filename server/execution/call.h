#ifndef SERVER_EXECUTION_CALL_H_
#define SERVER_EXECUTION_CALL_H_

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/auth/access_scope.h"
#include "server/execution/admission.h"
#include "server/execution/services.h"
#include "server/execution/trace_source.h"
#include "storage/base/clock.h"
#include "traceq/v1/service.pb.h"

namespace traceq::server {

// The caller's address and credentials, as reported by the transport.
struct Peer {
  bool is_owner = false;  // Connected through the private Unix socket.
  std::string address = {};
  std::string authorization = {};
  std::string common_name = {};
};

// One RPC by one identity. Handlers access traces only through this class,
// which checks each path against the identity's grants and writes the audit
// log.
class Call final : public TraceSource {
 public:
  // Authenticates `peer` and takes a concurrency slot.
  static absl::StatusOr<std::unique_ptr<Call>> Begin(
      Services& services, Peer peer, std::string method,
      AdmissionController::WakeCallback wake);

  AdmissionController::Reservation& reservation() { return *reservation_; }
  const Clock& clock() const { return services_.clock; }

  // Sets the callback that formats the audit log's "request" field.
  void SetAuditDetails(
      std::move_only_function<std::string() const> format_details) {
    format_details_ = std::move(format_details);
  }

  absl::StatusOr<v1::ListTracesResponse> ListTraces(
      const v1::ListTracesRequest& request);

  absl::StatusOr<OpenTrace> Open(
      const std::string& path,
      TraceStore::IndexingCallback on_indexing) override;
  void DiscardIndex(const OpenTrace& trace) override;
  // Checks the token and the grants at most once per second.
  absl::Status RecheckAccess() override;

 private:
  struct OpenedPath {
    std::string path;
    std::filesystem::path boundary;  // The directory that confined the access.
  };

  Call(Services& services, Peer peer, std::string method, std::string identity,
       std::unique_ptr<AdmissionController::Reservation> reservation);

  AccessScope GetAccessScope() const;
  absl::Status WriteAuditRecord(const std::string& path,
                                const absl::Status& status) const;

  Services& services_;
  const Peer peer_;
  const std::string method_;
  const std::string identity_;  // Empty for the daemon's owner.
  const std::unique_ptr<AdmissionController::Reservation> reservation_;
  std::move_only_function<std::string() const> format_details_;
  std::vector<OpenedPath> opened_paths_;
  MonotonicTime last_check_time_;
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_CALL_H_
