traceq_add_layer(
  traceq_base base
  PUBLIC absl::cord absl::flat_hash_map absl::statusor absl::strings absl::synchronization absl::time
  PRIVATE TBB::tbb)
# A separate object, because the TSan build replaces it.
set_source_files_properties(base/parallel.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

traceq_add_layer(traceq_model model PUBLIC traceq_base)

traceq_add_layer(
  traceq_import import
  PUBLIC traceq_model
  PRIVATE PkgConfig::isal PkgConfig::xxhash)

traceq_add_layer(
  traceq_index_format index/format
  PUBLIC traceq_model
  PRIVATE PkgConfig::xxhash PkgConfig::zstd)
traceq_add_layer(traceq_index_aggregate index/aggregate PUBLIC traceq_index_format)
traceq_add_layer(traceq_index_reader index/reader PUBLIC traceq_index_aggregate)
traceq_add_layer(traceq_index_builder index/builder PUBLIC traceq_index_aggregate traceq_import)

traceq_add_layer(traceq_query_core query/core PUBLIC traceq_index_reader)
traceq_add_layer(traceq_query_frames query/frames PUBLIC traceq_query_core)
add_library(traceq_query INTERFACE)
foreach(family records regions mpi series)
  traceq_add_layer(traceq_query_${family} query/${family} PUBLIC traceq_query_frames)
  target_link_libraries(traceq_query INTERFACE traceq_query_${family})
endforeach()
