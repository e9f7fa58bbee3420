#ifndef CLIENT_CLI_CHARTS_FOLDED_RECORDS_H_
#define CLIENT_CLI_CHARTS_FOLDED_RECORDS_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "client/cli/core/session.h"

namespace traceq::cli {

// Sends `request`, whose `field` asks for a folded result, and calls `callback`
// for each record. Fails if the daemon is older than `field` and ignores it.
template <typename Request>
absl::Status ForEachFoldedRecord(
    const Request& request, absl::string_view field, Session& session,
    absl::FunctionRef<void(const client::Record&)> callback) {
  bool is_folded = true;
  absl::Status status =
      session.ForEachRecord(request, [&](const client::Record& record) {
        is_folded = record.kind().starts_with("folded_");
        if (is_folded) callback(record);
      });
  if (!status.ok() || is_folded) return status;
  return absl::UnimplementedError(
      absl::StrCat("the daemon does not support ", field,
                   ", which this chart requires; upgrade traceqd"));
}

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CHARTS_FOLDED_RECORDS_H_
