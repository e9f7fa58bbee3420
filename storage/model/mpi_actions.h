// The MPI semantics of each event kind, for code that counts or matches
// messages.

#ifndef STORAGE_MODEL_MPI_ACTIONS_H_
#define STORAGE_MODEL_MPI_ACTIONS_H_

#include <array>
#include <cstdint>

#include "storage/model/kinds.h"

namespace traceq {

enum class MpiAction : uint8_t {
  kNone,
  kSend,
  kReceive,
  kPostReceive,
  kCompleteSend,
  kCancel,
  kCollective,
};

struct MpiKind {
  MpiAction action = MpiAction::kNone;
  // Field indices; -1 if the kind has no such field.
  int peer_field = -1;
  int communicator_field = -1;
  int tag_field = -1;
  int bytes_field = -1;
  int request_field = -1;
};

// Indexed by Kind.
inline constexpr auto kMpiKinds = [] {
  std::array<MpiKind, kKinds.size()> mpi_kinds = {};
  const auto add_kind = [&mpi_kinds](Kind kind, MpiAction action) {
    mpi_kinds[kind] = {action,
                       FindField(kind, "peer_world_rank"),
                       FindField(kind, "communicator"),
                       FindField(kind, "tag"),
                       FindField(kind, "bytes"),
                       FindField(kind, "request")};
  };
  add_kind(kinds::kSend, MpiAction::kSend);
  add_kind(kinds::kIsend, MpiAction::kSend);
  add_kind(kinds::kRecv, MpiAction::kReceive);
  add_kind(kinds::kIrecv, MpiAction::kReceive);
  add_kind(GetEventKind("irecv_request"), MpiAction::kPostReceive);
  add_kind(GetEventKind("isend_complete"), MpiAction::kCompleteSend);
  add_kind(GetEventKind("request_cancelled"), MpiAction::kCancel);
  add_kind(GetEventKind("collective_end"), MpiAction::kCollective);
  add_kind(GetEventKind("collective"), MpiAction::kCollective);
  add_kind(GetEventKind("collective_start"), MpiAction::kCollective);
  return mpi_kinds;
}();

}  // namespace traceq

#endif  // STORAGE_MODEL_MPI_ACTIONS_H_
