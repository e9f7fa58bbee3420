traceq_add_layer(
  traceq_test_support .
  PUBLIC traceq_client traceq_index_builder traceq_query
  PRIVATE ${CSV_LIBRARY})
target_compile_options(traceq_test_support PRIVATE -O1)
target_compile_definitions(
  traceq_test_support
  PRIVATE TRACEQ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
