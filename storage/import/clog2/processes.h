#ifndef STORAGE_IMPORT_CLOG2_PROCESSES_H_
#define STORAGE_IMPORT_CLOG2_PROCESSES_H_

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/import/clog2/slice_metadata.h"
#include "storage/import/definition_builder.h"

namespace traceq::clog2 {

// Resolves the communicator ids and ranks in records to trace-wide ids. In a
// file that joins several MPI jobs, world ranks are numbered consecutively
// across the jobs. Communicators of a merged file keep their ids; those of
// spill files are numbered in order of first appearance.
class ProcessTable {
 public:
  // The process that logged a record.
  struct Logger {
    uint64_t comm;
    uint64_t world_rank;
    bool is_world;  // Whether `comm` is its job's MPI_COMM_WORLD.
  };
  // The other endpoint of a message.
  struct Peer {
    uint64_t comm;  // Equal at both endpoints, even for an inter-communicator.
    uint64_t world_rank;
  };

  static LocationId MakeLocationId(uint64_t world_rank, int32_t thread) {
    return uint64_t{static_cast<uint32_t>(thread)} << 32 | world_rank;
  }

  // Adds one file, whose `slice_metadata` must be in file order. Fails if spill
  // files belong to different jobs.
  absl::Status AddFile(const Preamble& preamble,
                       std::span<const SliceMetadata> slice_metadata);
  // Defines the processes, locations and communicators. Returns the sorted
  // location ids.
  std::vector<LocationId> DefineProcesses(DefinitionBuilder& builder,
                                          Definitions& definitions);
  // Returns the ranks that have no spill file; empty for a merged file.
  std::vector<uint64_t> FindMissingRanks() const;

  // Returns the trace-wide id of the file-local id `comm`, or kUndefined if it
  // has none.
  uint64_t GetCommId(size_t file_index, int32_t comm) const;
  std::optional<Logger> FindLogger(size_t file_index, Address logger) const;
  Peer FindPeer(size_t file_index, int32_t logger_comm, Address peer) const;

 private:
  // The file-local communicator ids of an inter-communicator's two groups.
  struct InterCommGroups {
    int32_t local = 0;
    int32_t remote = 0;
  };
  struct FileIds {
    bool is_spill = false;
    bool has_short_headers = false;
    int32_t world_rank = -1;  // Spill files only: the rank of the writer.
    absl::flat_hash_map<int32_t, uint64_t> comms;
    // Spill files only: keyed by the id of the inter-communicator.
    absl::flat_hash_map<int32_t, InterCommGroups> inter_comm_groups;
    std::set<LoggerThread> loggers;
  };
  struct Process {
    uint64_t world_comm;  // The id of its job's MPI_COMM_WORLD.
    int32_t rank;
  };
  struct Communicator {
    uint64_t parent = kUndefined;
    int32_t action = 0;
    std::string global_id = {};
    std::map<int32_t, Process> members = {};
  };

  // These two apply to the last file. `current_inter_comm` is the file-local id
  // of its most recent inter-communicator.
  void MapSpillFileIds(const CommRecord& record, int32_t& current_inter_comm);
  void AddCommMember(const CommRecord& record);
  void AddInterComm(uint64_t a, uint64_t b);

  // The steps of DefineProcesses(), in order.
  void InferSingleJobSize();
  // Returns the number of world ranks.
  uint64_t DefineRanks(DefinitionBuilder& builder);
  std::vector<LocationId> DefineLocations(uint64_t rank_count,
                                          DefinitionBuilder& builder) const;
  void DefineCommunicators(uint64_t rank_count, DefinitionBuilder& builder,
                           Definitions& definitions) const;

  std::string GetCommName(uint64_t id, const Communicator& comm) const;
  std::optional<Process> FindProcess(uint64_t comm, int32_t rank) const;
  uint64_t GetWorldRank(const std::optional<Process>& process) const;

  std::vector<FileIds> files_;
  std::map<uint64_t, Communicator> comms_;
  absl::flat_hash_map<std::string, uint64_t> comm_by_global_id_;
  // The ids of each pair of groups; the lower id is first.
  std::set<std::pair<uint64_t, uint64_t>> inter_comms_;
  // Both are keyed by the id of the job's MPI_COMM_WORLD.
  std::map<uint64_t, int32_t> job_sizes_;
  absl::flat_hash_map<uint64_t, uint64_t> first_ranks_;
  int32_t declared_world_size_ = 0;
};

}  // namespace traceq::clog2

#endif  // STORAGE_IMPORT_CLOG2_PROCESSES_H_
