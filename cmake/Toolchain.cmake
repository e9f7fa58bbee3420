# Clang builds the sanitizer runs and the fuzzers, on GCC's standard library.
include(CheckSourceCompiles)
check_source_compiles(CXX [[
  #include <version>
  static_assert(_GLIBCXX_RELEASE >= 16);
  #ifdef __clang__
  static_assert(__clang_major__ >= 22);
  #else
  static_assert(__GNUC__ >= 16);
  #endif
  int main() {}
]] TRACEQ_COMPILER_IS_SUPPORTED)
if(NOT TRACEQ_COMPILER_IS_SUPPORTED)
  message(FATAL_ERROR
    "traceq requires GCC 16 or later, or Clang 22 or later with GCC 16's libstdc++, but "
    "${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
    "Set CC and CXX to such a compiler and run cmake with --fresh. "
    "docs/deployment.md shows how to install one.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Layers get -O3. Other targets, such as main() and the tests, favor compile time.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1 ${CCACHE})
endif()

add_compile_options(
  -Wall -Wextra -fno-math-errno
  $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>
  $<$<BOOL:${TRACEQ_WERROR}>:-Werror>)
include_directories(SYSTEM ${CMAKE_CURRENT_LIST_DIR}/include)
add_compile_definitions(TRACEQ_VERSION="${PROJECT_VERSION}")

set(layer_optimization -O3)
if(TRACEQ_SANITIZE)
  set(layer_optimization -O1)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0")
  add_compile_options(-fsanitize=${TRACEQ_SANITIZE} -fno-sanitize-recover=all -g1
                      -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/tests/sanitizers/ignorelist.txt)
  add_link_options(-fsanitize=${TRACEQ_SANITIZE})
  add_compile_definitions(TRACEQ_SANITIZED)
endif()

# TRACEQ_VECTORIZED compiles a function for several instruction sets, and the loader
# selects one, so the programs run on any x86-64. Arm's baseline already has SIMD.
set(vectorized "")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(vectorized
      "__attribute__((target_clones(\"arch=x86-64-v4\",\"avx2\",\"default\")))")
endif()
add_compile_definitions("TRACEQ_VECTORIZED=${vectorized}")
