#include "server/execution/call.h"

#include <climits>
#include <cstddef>

#include "absl/strings/str_cat.h"
#include "server/runtime/log.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"

namespace traceq::server {
namespace {

constexpr absl::Duration kAccessCheckInterval = absl::Seconds(1);

const char* GetAuditEvent(const absl::Status& status) {
  if (status.ok()) return "read";
  return absl::IsPermissionDenied(status) ? "denied" : "failed";
}

}  // namespace

absl::StatusOr<std::unique_ptr<Call>> Call::Begin(
    Services& services, Peer peer, std::string method,
    AdmissionController::WakeCallback wake) {
  std::string identity;
  if (!peer.is_owner) {
    ASSIGN_OR_RETURN(identity, services.access.Authenticate(peer.authorization,
                                                            peer.common_name));
  }
  ASSIGN_OR_RETURN(auto reservation,
                   services.admission.AdmitCall(identity, std::move(wake)));
  return std::unique_ptr<Call>(new Call(services, std::move(peer),
                                        std::move(method), std::move(identity),
                                        std::move(reservation)));
}

Call::Call(Services& services, Peer peer, std::string method,
           std::string identity,
           std::unique_ptr<AdmissionController::Reservation> reservation)
    : services_(services),
      peer_(std::move(peer)),
      method_(std::move(method)),
      identity_(std::move(identity)),
      reservation_(std::move(reservation)),
      last_check_time_(services.clock.Now()) {}

AccessScope Call::GetAccessScope() const {
  if (peer_.is_owner) return {services_.root, std::vector<std::string>{"."}};
  return {services_.root, services_.access.GetGrants(identity_)};
}

// Returns `status`, or an error if the audit record cannot be written, so that
// no data is returned unaudited.
absl::Status Call::WriteAuditRecord(const std::string& path,
                                    const absl::Status& status) const {
  constexpr size_t kMaxFieldBytes = 1000;
  const std::string& log_path = services_.settings.audit_log_path;
  if (peer_.is_owner && log_path.empty()) return status;
  const std::string details = format_details_ ? format_details_() : "";
  const absl::Status write_status =
      LogAudit(log_path, GetAuditEvent(status),
               {{"identity", peer_.is_owner ? "*owner" : identity_},
                {"peer", peer_.address},
                {"method", method_},
                {"path", path.substr(0, kMaxFieldBytes)},
                {"request", details.substr(0, kMaxFieldBytes)}});
  if (write_status.ok()) return status;
  LogWarning("audit failed", write_status);
  return absl::FailedPreconditionError(
      "the daemon cannot write its audit log; contact its administrator");
}

absl::StatusOr<v1::ListTracesResponse> Call::ListTraces(
    const v1::ListTracesRequest& request) {
  absl::StatusOr<v1::ListTracesResponse> page =
      services_.catalog.List(GetAccessScope(), request);
  RETURN_IF_ERROR(WriteAuditRecord(request.folder(), page.status()));
  return page;
}

absl::StatusOr<OpenTrace> Call::Open(const std::string& path,
                                     TraceStore::IndexingCallback on_indexing) {
  if (path.size() > PATH_MAX) {
    return AttachDetails(absl::InvalidArgumentError(absl::StrCat(
                             "a trace path must have at most ", PATH_MAX,
                             " bytes, got ", path.size())),
                         {.reason = error_reasons::kLimitExceeded,
                          .value = absl::StrCat(PATH_MAX)});
  }
  const AccessScope scope = GetAccessScope();
  const absl::StatusOr<ConfinedDirectory> root = scope.GetConfinedRoot(path);
  if (!root.ok()) return WriteAuditRecord(path, root.status());
  opened_paths_.push_back({path, root->boundary()});
  absl::StatusOr<OpenTrace> trace =
      services_.store.Open(*root, path, identity_, on_indexing);
  if (absl::IsNotFound(trace.status())) {
    const std::string suggestions =
        services_.catalog.SuggestTraces(scope, path);
    trace = ReplaceMessage(trace.status(),
                           absl::StrCat(trace.status().message(), suggestions));
  }
  // Access may have been revoked during a long import.
  if (const absl::Status access_status = RecheckAccess(); !access_status.ok())
    trace = access_status;
  RETURN_IF_ERROR(
      WriteAuditRecord(trace.ok() ? trace->path : path, trace.status()));
  return trace;
}

void Call::DiscardIndex(const OpenTrace& trace) {
  services_.store.Discard(trace);
}

absl::Status Call::RecheckAccess() {
  if (peer_.is_owner || clock().Now() < last_check_time_ + kAccessCheckInterval)
    return absl::OkStatus();
  RETURN_IF_ERROR(
      services_.access.Authenticate(peer_.authorization, peer_.common_name)
          .status());
  const AccessScope scope = GetAccessScope();
  for (const auto& [path, boundary] : opened_paths_) {
    ASSIGN_OR_RETURN(const ConfinedDirectory root, scope.GetConfinedRoot(path));
    if (!IsBeneath(root.boundary(), boundary)) {
      return absl::PermissionDeniedError(
          absl::StrCat(path, ": the grants of ", identity_,
                       " changed during the call; repeat the request"));
    }
  }
  last_check_time_ = clock().Now();
  return absl::OkStatus();
}

}  // namespace traceq::server
