traceq_add_layer(
  traceq_cli_output output
  PUBLIC traceq_base_headers traceq_client absl::cord absl::btree PkgConfig::xxhash nlohmann_json::nlohmann_json)
traceq_add_layer(traceq_cli_core core PUBLIC traceq_cli_output)
traceq_add_layer(traceq_cli_charts charts PUBLIC traceq_cli_core)
traceq_add_layer(traceq_cli_commands commands PUBLIC traceq_cli_charts)
traceq_add_layer(traceq_cli_completion completion PUBLIC traceq_cli_commands)

add_executable(traceq main.cc)
target_link_libraries(traceq PRIVATE traceq_cli_completion CLI11::CLI11)
