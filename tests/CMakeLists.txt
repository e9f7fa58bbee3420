find_package(GTest CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(otf2 REQUIRED IMPORTED_TARGET otf2)
find_path(OTF_INCLUDE otf.h PATH_SUFFIXES open-trace-format REQUIRED)
find_library(OTF_LIBRARY open-trace-format REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
add_library(reference_libraries INTERFACE)
target_include_directories(reference_libraries SYSTEM INTERFACE ${OTF_INCLUDE})
target_link_libraries(reference_libraries INTERFACE PkgConfig::otf2 ${OTF_LIBRARY} ZLIB::ZLIB)

# Applies to the targets below, which then need unique file-local names too.
set(CMAKE_UNITY_BUILD ${TRACEQ_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(support)

add_executable(traceq_example ${PROJECT_SOURCE_DIR}/docs/example.cc)
target_link_libraries(traceq_example PRIVATE traceq_client)

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cc)
add_executable(traceq_bench EXCLUDE_FROM_ALL ${bench_sources})
target_compile_options(traceq_bench PRIVATE -O2)
target_include_directories(traceq_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(traceq_bench PRIVATE traceq_test_support reference_libraries)
add_dependencies(traceq_bench traceq traceq-sample traceqd)

file(GLOB oracle_sources CONFIGURE_DEPENDS conformance/*.cc)
list(FILTER oracle_sources EXCLUDE REGEX "_test\\.cc$")
add_library(traceq_oracles STATIC ${oracle_sources})
target_compile_options(traceq_oracles PRIVATE -O0)
target_include_directories(traceq_oracles PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(traceq_oracles PUBLIC traceq_test_support reference_libraries)

include(GoogleTest)
add_custom_target(traceq_tests)

# add_test_program(DIRECTORY [library...])
#
# Builds all *_test.cc below DIRECTORY into one program, and registers its tests with
# the label DIRECTORY: `tests/run -L storage/index` runs those of one layer.
function(add_test_program directory)
  string(REPLACE / _ name traceq_${directory}_test)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*_test.cc)
  add_executable(${name} ${sources})
  # Tests take longer to compile than to run.
  target_compile_options(${name} PRIVATE -O0)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock_main)
  add_dependencies(traceq_tests ${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 300 LABELS ${directory})
endfunction()

add_test_program(storage/base traceq_test_support)
add_test_program(storage/model traceq_test_support)
add_test_program(storage/import traceq_test_support ZLIB::ZLIB)
add_test_program(storage/index traceq_test_support)
add_test_program(storage/query traceq_test_support)
add_test_program(proto traceq_wire)
add_test_program(server traceq_server_commands traceq_test_support)
add_test_program(client traceq_cli_commands traceq_sampler traceq_test_support)
add_test_program(conformance traceq_oracles)
add_test_program(end_to_end traceq_oracles nlohmann_json::nlohmann_json)
add_dependencies(traceq_tests traceq traceq-sample traceq_example traceqd)

add_executable(traceq_write_traces support/write_traces_main.cc)
target_link_libraries(traceq_write_traces PRIVATE traceq_oracles)
set(generated_traces ${CMAKE_CURRENT_BINARY_DIR}/generated_traces)
add_test(NAME WriteTraces COMMAND traceq_write_traces ${generated_traces})
set_tests_properties(WriteTraces PROPERTIES FIXTURES_SETUP generated_traces COST 100)

function(add_python_test name python)
  add_test(NAME ${name} COMMAND ${python} -B -m pytest -q -rs -p no:cacheprovider ${ARGN})
  set(environment
      PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
      PYTHONPATH=set:${PROJECT_SOURCE_DIR}/client/python
      GENERATED_TRACES=set:${generated_traces})
  set_tests_properties(
    ${name} PROPERTIES FIXTURES_REQUIRED generated_traces TIMEOUT 600 COST 50 LABELS python
                       ENVIRONMENT_MODIFICATION "${environment}")
endfunction()

# Debian's Python has the oldest libraries that the package supports. The tests of the
# package are repeated in the conda-forge environments of deploy/install-packages.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
set(latest_libraries ${PROJECT_SOURCE_DIR}/build/tools/bin)
set(latest_python ${PROJECT_SOURCE_DIR}/build/latest-python/bin)
file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(file ${python_tests})
  cmake_path(GET file STEM name)
  add_python_test(Python.${name} ${SYSTEM_PYTHON} ${file})
  if(name MATCHES "client|connection" AND EXISTS ${latest_libraries}/pytest)
    add_python_test(LatestLibraries.${name} ${latest_libraries}/python ${file} -m "not slow")
  endif()
  if(name MATCHES "client" AND EXISTS ${latest_python}/pytest)
    add_python_test(LatestPython.${name} ${latest_python}/python ${file} -m "not slow")
  endif()
endforeach()

# These two are defined in every build, so that the linter has their compile commands.
add_executable(traceq_fuzz EXCLUDE_FROM_ALL fuzz/targets.cc)
target_include_directories(traceq_fuzz PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(traceq_fuzz PRIVATE traceq_cli_commands traceq_sampler traceq_server_commands
                                          traceq_test_support -fsanitize=fuzzer)

file(GLOB tsan_sources CONFIGURE_DEPENDS sanitizers/*.cc)
add_library(traceq_tsan OBJECT EXCLUDE_FROM_ALL ${tsan_sources})
target_link_libraries(traceq_tsan PRIVATE traceq_base gRPC::grpc)
if(TRACEQ_SANITIZE STREQUAL "thread")
  target_link_libraries(traceqd PRIVATE traceq_tsan)
  # Exports the interposed functions to the shared gRPC libraries.
  set_target_properties(traceqd PROPERTIES ENABLE_EXPORTS ON)
endif()
