traceq_add_layer(
  traceq_server_runtime runtime
  PUBLIC traceq_base
  PRIVATE nlohmann_json::nlohmann_json prometheus-cpp::pull)
traceq_add_layer(traceq_server_auth auth PUBLIC traceq_server_runtime PRIVATE OpenSSL::SSL)
traceq_add_layer(
  traceq_server_store store
  PUBLIC traceq_server_auth traceq_import traceq_index_reader traceq_wire)
traceq_add_layer(
  traceq_server_execution execution
  PUBLIC traceq_server_store traceq_query_core
  PRIVATE PkgConfig::xxhash)
traceq_add_layer(traceq_server_handlers handlers PUBLIC traceq_server_execution traceq_query)
traceq_add_layer(
  traceq_server_grpc grpc
  PUBLIC traceq_server_handlers traceq_grpc
  PRIVATE OpenSSL::SSL)
traceq_add_layer(
  traceq_server_commands commands
  PUBLIC traceq_server_grpc traceq_index_builder
  PRIVATE CLI11::CLI11 gRPC::grpc++_reflection)
# Parsing flags is not performance-critical, and CLI11 is slow to optimize.
set_source_files_properties(commands/flags.cc PROPERTIES COMPILE_OPTIONS
                                                         $<$<CONFIG:Release>:-O1>)

add_executable(traceqd commands/main.cc)
target_link_libraries(traceqd PRIVATE traceq_server_commands)
