cmake_minimum_required(VERSION 4.4)
project(traceq VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Serves HPC traces from where they lie")

include(CMakeDependentOption)
option(TRACEQ_DAEMON "Build traceqd; without, only what a workstation needs"
       ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(TRACEQ_TESTS "Build the tests and the benchmark" OFF TRACEQ_DAEMON OFF)
option(TRACEQ_STATIC_RPC "Link gRPC statically if possible, so that programs start sooner"
       ${PROJECT_IS_TOP_LEVEL})
option(TRACEQ_WERROR "Treat compiler warnings as errors" OFF)
set(TRACEQ_SANITIZE "" CACHE STRING "For Clang's -fsanitize; see tests/sanitizers")

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)
include(cmake/Dependencies.cmake)
if(TRACEQ_STATIC_RPC AND NOT TRACEQ_SANITIZE)
  include(cmake/StaticRpc.cmake)
endif()

add_subdirectory(proto)
add_subdirectory(client)
if(TRACEQ_DAEMON)
  add_subdirectory(storage)
  add_subdirectory(server)
endif()
if(TRACEQ_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
