#include "storage/model/kinds.h"

#include <array>

#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

namespace traceq::testing {
namespace {

// Kinds with consecutive numbers.
struct KindRun {
  size_t first_number;
  Stream stream;
  absl::string_view names;
};

// Existing index files hold these numbers. Append new kinds; change no others.
constexpr auto kPinnedKinds = std::to_array<KindRun>({
    {0, Stream::kEvents,
     "buffer_flush measurement_on_off enter leave send isend isend_complete "
     "irecv_request recv irecv request_test request_cancelled "
     "collective_begin collective_end omp_fork omp_join omp_acquire_lock "
     "omp_release_lock omp_task_create omp_task_switch omp_task_complete "
     "metric parameter_string parameter_int parameter_uint rma_window_create "
     "rma_window_destroy rma_collective_begin rma_collective_end "
     "rma_group_sync rma_request_lock rma_acquire_lock rma_try_lock "
     "rma_release_lock rma_sync rma_wait_change rma_put rma_get rma_atomic "
     "rma_complete_blocking rma_complete_non_blocking rma_test "
     "rma_complete_remote thread_fork thread_join thread_team_begin "
     "thread_team_end thread_acquire_lock thread_release_lock "
     "thread_task_create thread_task_switch thread_task_complete "
     "thread_create thread_begin thread_wait thread_end "
     "calling_context_enter calling_context_leave calling_context_sample "
     "io_create_handle io_destroy_handle io_duplicate_handle io_seek "
     "io_change_status_flags io_delete_file io_operation_begin "
     "io_operation_test io_operation_issued io_operation_complete "
     "io_operation_cancelled io_acquire_lock io_release_lock io_try_lock "
     "program_begin program_end icollective_request icollective_complete "
     "comm_create comm_destroy open_frame"},
    {80, Stream::kMarkers, "marker"},
    {81, Stream::kSnapshots,
     "snapshot_start snapshot_end measurement_on_off enter send isend "
     "isend_complete recv irecv_request irecv collective_begin "
     "collective_end omp_fork omp_acquire_lock omp_task_create "
     "omp_task_switch metric parameter_string parameter_int parameter_uint"},
    {101, Stream::kDefinitions,
     "clock_properties paradigm paradigm_property io_paradigm string "
     "attribute system_tree_node location_group location region callsite "
     "callpath group metric_member metric_class metric_instance comm "
     "parameter rma_window metric_class_recorder system_tree_node_property "
     "system_tree_node_domain location_group_property location_property "
     "cart_dimension cart_topology cart_coordinate source_location "
     "calling_context calling_context_property interrupt_generator "
     "io_file_property io_file io_directory io_handle "
     "io_pre_created_handle_state callpath_parameter inter_comm marker "
     "mapping_table clock_offset"},
    {142, Stream::kEvents,
     "no_op comment process_begin process_end collective collective_start "
     "collective_finish file_operation file_operation_begin "
     "file_operation_end remote_put remote_put_remote_end remote_get "
     "remote_end solo comm_change time_shift"},
    {159, Stream::kSnapshots,
     "comment open_file collective_start file_operation_begin "
     "collective_count"},
    {164, Stream::kStatistics,
     "comment region region_group messages collective file file_group"},
    {171, Stream::kDefinitions,
     "stream comment creator version unique_id time_range sample_point "
     "region_group metric_group file_group source_file collective trait_list "
     "process_traits metric_assignment process_substitutes constant"},
});

TEST(Kinds, KeepTheirNumbers) {
  size_t number = 0;
  for (const KindRun& run : kPinnedKinds) {
    ASSERT_EQ(number, run.first_number);
    for (const absl::string_view name : absl::StrSplit(run.names, ' ')) {
      ASSERT_LT(number, kStoredKindCount) << name;
      EXPECT_EQ(kKinds[number].name, name) << number;
      EXPECT_EQ(kKinds[number].stream, run.stream) << number;
      ++number;
    }
  }
  EXPECT_EQ(number, kStoredKindCount) << "add the new kinds to kPinnedKinds";
}

template <Kind... kNumbers>
constexpr std::array<kind_table::NumberedKind, sizeof...(kNumbers)> kTable = {
    kind_table::NumberedKind{kNumbers, kind_table::MakeEvent(kNumbers, "")}...};

static_assert(kind_table::HasUniqueConsecutiveNumbers(kTable<2, 0>, kTable<1>));
static_assert(!kind_table::HasUniqueConsecutiveNumbers(kTable<0, 1>,
                                                       kTable<1>));
static_assert(!kind_table::HasUniqueConsecutiveNumbers(kTable<0, 1>,
                                                       kTable<3>));
// The number decides the index, regardless of the position in the tables.
static_assert(kind_table::IndexByNumber(kTable<2, 0>, kTable<1>)[2].otf2_id ==
              2);

}  // namespace
}  // namespace traceq::testing
