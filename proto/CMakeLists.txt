set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB protos CONFIGURE_DEPENDS traceq/v1/*.proto grpc/health/v1/*.proto)
list(TRANSFORM protos REPLACE ".*/proto/(.*)\\.proto" "${generated}/\\1.pb.cc"
     OUTPUT_VARIABLE messages)
set(service ${generated}/traceq/v1/service.grpc.pb.cc
            ${generated}/grpc/health/v1/health.grpc.pb.cc)
add_custom_command(
  OUTPUT ${messages} ${service}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${generated}
          --grpc_out ${generated}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${protos}
  DEPENDS ${protos})

add_library(traceq_messages STATIC ${messages})
target_include_directories(traceq_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
if(NOT TRACEQ_SANITIZE)
  target_compile_options(traceq_messages PRIVATE $<$<CONFIG:Release>:-O2>)
endif()
target_link_libraries(traceq_messages PUBLIC protobuf::libprotobuf)

add_library(traceq_grpc STATIC ${service})
target_link_libraries(traceq_grpc PUBLIC traceq_messages gRPC::grpc++)

traceq_add_layer(
  traceq_wire .
  PUBLIC traceq_messages absl::node_hash_map absl::statusor absl::strings
  PRIVATE PkgConfig::zstd)

# The Python package carries the API's descriptors, so that pip needs no protoc.
add_custom_target(
  python_api
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --include_imports
          -o ${PROJECT_SOURCE_DIR}/client/python/traceq/api.binpb traceq/v1/service.proto)
