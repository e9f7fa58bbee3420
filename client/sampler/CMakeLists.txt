traceq_add_layer(
  traceq_sampler .
  PUBLIC traceq_base_headers absl::cord absl::statusor absl::strings absl::time)

add_executable(traceq-sample main.cc)
target_link_libraries(traceq-sample PRIVATE traceq_sampler CLI11::CLI11)
