// The names of enum values and flag bits, as space-separated lists. Values are
// consecutive from 0, or from the number in a "name=number" entry. Every enum
// is open: a value with no name is output as a number.

#ifndef STORAGE_MODEL_ENUM_NAMES_H_
#define STORAGE_MODEL_ENUM_NAMES_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace traceq::enums {

using Names = absl::string_view;

// Returns (value, name) pairs. For flags, the value is the bit position.
std::vector<std::pair<uint32_t, absl::string_view>> ParseNames(Names names);

// Returns the name of `value`, or its decimal form if it has no name.
std::string GetValueName(Names names, uint64_t value);

inline constexpr Names kParadigm =
    "unknown user compiler openmp mpi cuda measurement_system pthread hmpp "
    "ompss hardware gaspi upc shmem winthread qtthread acethread tbbthread "
    "openacc opencl mtapi sampling none hip kokkos";
inline constexpr Names kParadigmClass =
    "process thread_fork_join thread_create_wait accelerator";
inline constexpr Names kParadigmProperty =
    "comm_name_template rma_win_name_template rma_only";
inline constexpr Names kDomain =
    "machine shared_memory numa socket cache core pu accelerator_device "
    "networking_device";
inline constexpr Names kLocationGroupType = "unknown process accelerator";
inline constexpr Names kLocationType =
    "unknown cpu_thread accelerator_stream metric";
inline constexpr Names kRegionRole =
    "unknown function wrapper loop code parallel sections section workshare "
    "single single_sblock master critical critical_sblock atomic barrier "
    "implicit_barrier flush ordered ordered_sblock task task_create task_wait "
    "coll_one2all coll_all2one coll_all2all coll_other file_io point2point "
    "rma data_transfer artificial thread_create thread_wait task_untied "
    "allocate deallocate reallocate file_io_metadata";
inline constexpr Names kRegionFlags = "dynamic phase";
inline constexpr Names kGroupType =
    "unknown locations regions metric comm_locations comm_group comm_self";
inline constexpr Names kGroupFlags = "global_members";
inline constexpr Names kBase = "binary decimal";
inline constexpr Names kOccurrence =
    "synchronous_strict synchronous asynchronous";
inline constexpr Names kMetricSource = "other papi rusage user";
inline constexpr Names kMetricMode =
    "accumulated_start accumulated_point=16 absolute_point relative_point "
    "accumulated_last=32 absolute_last relative_last accumulated_next=48 "
    "absolute_next relative_next";
inline constexpr Names kMetricScope =
    "location location_group system_tree_node group";
inline constexpr Names kRecorderKind = "unknown abstract cpu gpu";
inline constexpr Names kParameterType = "string int64 uint64";
inline constexpr Names kPeriodic = "false true";
inline constexpr Names kInterruptMode = "time count";
inline constexpr Names kMeasurementMode = "on=1 off";
inline constexpr Names kCollective =
    "barrier bcast gather gatherv scatter scatterv allgather allgatherv "
    "alltoall alltoallv alltoallw allreduce reduce reduce_scatter scan exscan "
    "reduce_scatter_block create_handle destroy_handle allocate deallocate "
    "create_handle_and_allocate destroy_handle_and_deallocate";
inline constexpr Names kRmaSyncType = "memory notify_in notify_out";
inline constexpr Names kRmaSyncLevel = "process memory";
inline constexpr Names kLockType = "exclusive shared";
inline constexpr Names kRmaAtomic =
    "accumulate increment test_and_set compare_and_swap swap fetch_and_add "
    "fetch_and_increment fetch_and_accumulate";
inline constexpr Names kIoClass = "serial parallel";
inline constexpr Names kIoParadigmFlags = "os";
inline constexpr Names kIoProperty = "version";
inline constexpr Names kIoHandleFlags = "pre_created all_proxy";
inline constexpr Names kIoAccess =
    "read_only write_only read_write execute_only search_only";
inline constexpr Names kIoCreation =
    "create truncate directory exclusive no_controlling_terminal no_follow "
    "path temporary_file largefile no_seek unique";
inline constexpr Names kIoStatus =
    "close_on_exec append non_blocking async sync data_sync avoid_caching "
    "no_access_time delete_on_close";
inline constexpr Names kIoWhence = "from_start from_current from_end data hole";
inline constexpr Names kIoMode = "read write flush";
inline constexpr Names kIoOperationFlags = "non_blocking collective";
inline constexpr Names kLifetimeFlags = "create_destroy_events";
inline constexpr Names kSeverity = "none low medium high";
inline constexpr Names kMarkerScope =
    "global location location_group system_tree_node group comm";
inline constexpr Names kMapping =
    "string attribute location region group metric comm parameter rma_window "
    "source_location calling_context interrupt_generator io_file io_handle "
    "location_group";
inline constexpr Names kCollectiveClass =
    "unknown barrier one2all all2one all2all";
inline constexpr Names kFileOperation =
    "open close read write seek unlink rename dup sync lock unlock other=31";
inline constexpr Names kFileFlags =
    "failed=5 async collective direct sync read_lock";
inline constexpr Names kProcessTrait =
    "unknown is_mpi_rank is_pthread is_omp_thread is_cell_spu_thread "
    "has_group_counters has_enter_leave_records is_communicator is_cuda_thread "
    "is_master_thread";
inline constexpr Names kSamplePoint = "snapshot summary inline_snapshot";
inline constexpr Names kCommAction =
    "world self free=10 intra=100 local_group remote_group inter=1000";
inline constexpr Names kMatchStatus =
    "matched received_before_sent never_received never_sent cancelled unknown";
inline constexpr Names kWaitKind = "late_sender collective";

// Enum values that the code refers to.
inline constexpr uint64_t kParadigmUnknown = 0;
inline constexpr uint64_t kParadigmUser = 1;
inline constexpr uint64_t kParadigmCompiler = 2;
inline constexpr uint64_t kParadigmMpi = 4;
inline constexpr uint64_t kLocationThread = 1;
inline constexpr uint64_t kLocationMetric = 3;
inline constexpr uint64_t kGroupLocations = 1;
inline constexpr uint64_t kGroupCommLocations = 4;
inline constexpr uint64_t kGroupCommRanks = 5;
inline constexpr uint64_t kGroupCommSelf = 6;
inline constexpr uint64_t kGroupFlagGlobalMembers = 1;
// A metric mode is the bitwise OR of one of the next three values and a timing
// (0x00, 0x10, 0x20 or 0x30).
inline constexpr uint64_t kAccumulated = 0;
inline constexpr uint64_t kAbsolute = 1;
inline constexpr uint64_t kRelative = 2;
inline constexpr uint64_t kSinceStart = 0x00;
inline constexpr uint64_t kSinceLast = 0x20;
inline constexpr uint64_t kUntilNext = 0x30;
inline constexpr uint64_t kMarkerScopeLocation = 1;

}  // namespace traceq::enums

#endif  // STORAGE_MODEL_ENUM_NAMES_H_
