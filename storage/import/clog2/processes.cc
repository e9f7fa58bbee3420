#include "storage/import/clog2/processes.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"

namespace traceq::clog2 {
namespace {

constexpr int32_t kSelfAction = 1;

uint64_t MakeInterCommId(uint64_t a, uint64_t b) {
  return std::max(a, b) << 32 | std::min(a, b);
}

bool IsValidRank(int32_t rank) { return rank >= 0 && rank < kMaxProcesses; }

}  // namespace

absl::Status ProcessTable::AddFile(
    const Preamble& preamble, std::span<const SliceMetadata> slice_metadata) {
  const size_t file_index = files_.size();
  FileIds& file = files_.emplace_back();
  file.is_spill = !preamble.is_finalized;
  file.has_short_headers = preamble.has_short_headers;
  declared_world_size_ = std::max(declared_world_size_, preamble.world_size);
  int32_t current_inter_comm = 0;
  for (const SliceMetadata& metadata : slice_metadata) {
    for (const CommRecord& record : metadata.comm_records) {
      if (record.member.comm < 0) continue;
      if (file.is_spill) MapSpillFileIds(record, current_inter_comm);
      AddCommMember(record);
    }
    for (const auto& [local, remote] : metadata.inter_comms) {
      if (!file.is_spill && local >= 0) AddInterComm(local, remote);
    }
    file.loggers.insert_range(metadata.loggers);
  }
  for (const auto& [id, groups] : file.inter_comm_groups) {
    const uint64_t local = GetCommId(file_index, groups.local);
    const uint64_t remote = GetCommId(file_index, groups.remote);
    if (local != kUndefined && remote != kUndefined) {
      AddInterComm(local, remote);
    }
  }
  if (!file.is_spill) return absl::OkStatus();

  if (file.world_rank < 0 && !file.loggers.empty()) {
    file.world_rank = file.loggers.begin()->rank;
  }
  if (job_sizes_.size() > 1) {
    return absl::FailedPreconditionError(
        "belongs to a different job than the preceding spill files; move each "
        "job's files to a separate directory");
  }
  return absl::OkStatus();
}

void ProcessTable::MapSpillFileIds(const CommRecord& record,
                                   int32_t& current_inter_comm) {
  FileIds& file = files_.back();
  const int32_t local_id = record.member.comm;
  const auto [entry, is_new] = comm_by_global_id_.try_emplace(
      record.global_id, comm_by_global_id_.size());
  file.comms[local_id] = entry->second;
  switch (record.action) {
    case CommRecord::kWorld:
      file.world_rank = record.world_rank;
      break;
    case CommRecord::kInter:
      current_inter_comm = local_id;
      break;
    case CommRecord::kLocalGroup:
      file.inter_comm_groups[current_inter_comm].local = local_id;
      break;
    case CommRecord::kRemoteGroup:
      file.inter_comm_groups[current_inter_comm].remote = local_id;
      break;
    default:
      break;
  }
}

void ProcessTable::AddCommMember(const CommRecord& record) {
  const size_t file_index = files_.size() - 1;
  const uint64_t id = GetCommId(file_index, record.member.comm);
  const uint64_t parent = GetCommId(file_index, record.logger.comm);
  Communicator& comm = comms_[id];
  if (!IsValidRank(record.member.rank) || !IsValidRank(record.world_rank)) {
    return;
  }
  const bool is_world = record.action == CommRecord::kWorld;
  if (comm.global_id.empty()) {
    comm = {.parent = is_world ? kUndefined : parent,
            .action = record.action,
            .global_id = record.global_id};
  }
  if (is_world) {
    job_sizes_[id] = std::max(job_sizes_[id], record.world_rank + 1);
    comm.members[record.member.rank] = {id, record.world_rank};
    return;
  }
  // A logger that its parent communicator does not identify is assumed to be
  // in the first job.
  const uint64_t first_job = job_sizes_.empty() ? 0 : job_sizes_.begin()->first;
  const std::optional<Process> logger = FindProcess(parent, record.logger.rank);
  comm.members[record.member.rank] =
      logger.value_or(Process{first_job, record.world_rank});
}

void ProcessTable::AddInterComm(uint64_t a, uint64_t b) {
  inter_comms_.emplace(std::min(a, b), std::max(a, b));
}

uint64_t ProcessTable::GetCommId(size_t file_index, int32_t comm) const {
  if (comm < 0) return kUndefined;
  const FileIds& file = files_[file_index];
  if (!file.is_spill) return comm;
  const auto found = file.comms.find(comm);
  if (found != file.comms.end()) return found->second;
  // Id 0 is MPI_COMM_WORLD even if no record defines it.
  return comm == 0 ? 0 : kUndefined;
}

std::optional<ProcessTable::Process> ProcessTable::FindProcess(
    uint64_t comm, int32_t rank) const {
  if (!IsValidRank(rank)) return std::nullopt;
  if (job_sizes_.contains(comm) || (job_sizes_.empty() && comm == 0)) {
    return Process{comm, rank};
  }
  const auto found = comms_.find(comm);
  if (found == comms_.end() || !found->second.members.contains(rank)) {
    return std::nullopt;
  }
  return found->second.members.at(rank);
}

uint64_t ProcessTable::GetWorldRank(
    const std::optional<Process>& process) const {
  if (!process || !job_sizes_.contains(process->world_comm) ||
      process->rank >= job_sizes_.at(process->world_comm)) {
    return kUndefined;
  }
  return first_ranks_.at(process->world_comm) + process->rank;
}

std::optional<ProcessTable::Logger> ProcessTable::FindLogger(
    size_t file_index, Address logger) const {
  const FileIds& file = files_[file_index];
  const auto inter_comm = file.inter_comm_groups.find(logger.comm);
  if (inter_comm != file.inter_comm_groups.end()) {
    logger.comm = inter_comm->second.local;
  }
  const uint64_t comm = GetCommId(file_index, logger.comm);
  // All records of a spill file are those of its writer.
  const std::optional<Process> process =
      file.is_spill ? FindProcess(job_sizes_.begin()->first, file.world_rank)
                    : FindProcess(comm, logger.rank);
  const uint64_t world_rank = GetWorldRank(process);
  if (world_rank == kUndefined) return std::nullopt;
  return Logger{comm, world_rank, job_sizes_.contains(comm)};
}

ProcessTable::Peer ProcessTable::FindPeer(size_t file_index,
                                          int32_t logger_comm,
                                          Address peer) const {
  const FileIds& file = files_[file_index];
  InterCommGroups groups = {.local = logger_comm, .remote = peer.comm};
  if (file.is_spill) {
    // A spill file's records do not store the peer's group.
    groups.remote = logger_comm;
    const auto inter_comm = file.inter_comm_groups.find(logger_comm);
    if (inter_comm != file.inter_comm_groups.end()) groups = inter_comm->second;
  }
  const uint64_t local_comm = GetCommId(file_index, groups.local);
  const uint64_t remote_comm = GetCommId(file_index, groups.remote);
  const bool is_inter_comm = local_comm != remote_comm &&
                             local_comm != kUndefined &&
                             remote_comm != kUndefined;
  return {.comm = is_inter_comm ? MakeInterCommId(local_comm, remote_comm)
                                : local_comm,
          .world_rank = GetWorldRank(FindProcess(remote_comm, peer.rank))};
}

std::vector<uint64_t> ProcessTable::FindMissingRanks() const {
  if (!files_.front().is_spill) return {};
  std::set<int32_t> present_ranks;
  for (const FileIds& file : files_) present_ranks.insert(file.world_rank);
  const int32_t job_size = job_sizes_.begin()->second;
  std::vector<uint64_t> missing_ranks;
  for (int32_t rank = 0; rank < job_size; ++rank) {
    if (!present_ranks.contains(rank)) missing_ranks.push_back(rank);
  }
  return missing_ranks;
}

std::vector<LocationId> ProcessTable::DefineProcesses(
    DefinitionBuilder& builder, Definitions& definitions) {
  if (job_sizes_.size() <= 1) InferSingleJobSize();
  const uint64_t rank_count = DefineRanks(builder);
  std::vector<LocationId> locations = DefineLocations(rank_count, builder);
  DefineCommunicators(rank_count, builder, definitions);
  return locations;
}

void ProcessTable::InferSingleJobSize() {
  if (job_sizes_.empty()) job_sizes_[0] = 0;
  int32_t& size = job_sizes_.begin()->second;
  size = std::max(size, declared_world_size_);
  for (const FileIds& file : files_) {
    // The oldest format versions do not store the process count.
    if (!file.has_short_headers) continue;
    for (const LoggerThread& logger : file.loggers) {
      if (IsValidRank(logger.rank)) size = std::max(size, logger.rank + 1);
    }
  }
}

uint64_t ProcessTable::DefineRanks(DefinitionBuilder& builder) {
  uint64_t rank_count = 0;
  for (const auto& [id, size] : job_sizes_) {
    std::string job_suffix;
    if (job_sizes_.size() > 1) {
      job_suffix = absl::StrCat(" of job ", first_ranks_.size());
    }
    first_ranks_[id] = rank_count;
    Communicator& world = comms_[id];
    world.action = CommRecord::kWorld;
    for (int32_t rank = 0; rank < size; ++rank) {
      builder.AddProcess(rank_count, absl::StrCat("rank ", rank, job_suffix));
      world.members[rank] = {id, rank};
      ++rank_count;
    }
  }
  return rank_count;
}

std::vector<LocationId> ProcessTable::DefineLocations(
    uint64_t rank_count, DefinitionBuilder& builder) const {
  // The location id of a rank's thread 0 is its world rank.
  const Row main_threads(std::from_range,
                         std::views::iota(uint64_t{0}, rank_count));
  std::set<LocationId> locations(std::from_range, main_threads);
  for (size_t file_index = 0; file_index < files_.size(); ++file_index) {
    for (const auto& [comm, rank, thread] : files_[file_index].loggers) {
      const std::optional<Logger> logger = FindLogger(file_index, {comm, rank});
      if (logger) locations.insert(MakeLocationId(logger->world_rank, thread));
    }
  }
  for (const LocationId id : locations) {
    const uint64_t thread = id >> 32;
    const auto world_rank = static_cast<uint32_t>(id);
    builder.AddLocation(id, absl::StrCat("thread ", thread),
                        enums::kLocationThread, world_rank);
  }
  builder.AddGroup(kFirstSyntheticId, "world", enums::kGroupCommLocations,
                   main_threads);
  return std::ranges::to<std::vector>(locations);
}

void ProcessTable::DefineCommunicators(uint64_t rank_count,
                                       DefinitionBuilder& builder,
                                       Definitions& definitions) const {
  const uint64_t global_id_attribute =
      builder.GetOrAddAttribute("global_id", Type::kString);
  for (const auto& [id, comm] : comms_) {
    Row world_ranks;
    for (const auto& [rank, process] : comm.members) {
      if (std::cmp_greater_equal(rank, rank_count)) break;
      world_ranks.resize(rank + 1, kUndefined);
      world_ranks[rank] = GetWorldRank(process);
    }
    const std::string name = GetCommName(id, comm);
    builder.AddGroup(id, name, enums::kGroupCommRanks, world_ranks);
    builder.AddComm(id, name, id, comm.parent);
    if (!comm.global_id.empty()) {
      definitions.AddAttribute(
          {global_id_attribute, Type::kString, builder.Intern(comm.global_id)});
    }
  }
  for (const auto& [a, b] : inter_comms_) {
    const StringId name =
        builder.Intern(absl::StrCat("between ", a, " and ", b));
    definitions.Add(kinds::kInterComm, {MakeInterCommId(a, b), name, a, b,
                                        kUndefined, 0, 0, 0, kUndefined});
  }
}

std::string ProcessTable::GetCommName(uint64_t id,
                                      const Communicator& comm) const {
  if (job_sizes_.contains(id)) return "MPI_COMM_WORLD";
  if (comm.action == kSelfAction) return "MPI_COMM_SELF";
  return absl::StrCat("communicator ", id);
}

}  // namespace traceq::clog2
