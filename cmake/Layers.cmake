# traceq_add_layer(NAME DIRECTORY [PUBLIC target...] [PRIVATE target...])
#
# Adds a static library of all sources below DIRECTORY, except *main.cc. It can
# include only its own headers and those of the layers that it links, because its
# include directory holds nothing but a symbolic link to DIRECTORY.
# File-local names must be unique within a layer; see TRACEQ_UNITY_BUILD.
function(traceq_add_layer name directory)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "PUBLIC;PRIVATE")
  file(REAL_PATH ${directory} source_directory)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source_directory}/*.cc)
  list(FILTER sources EXCLUDE REGEX "[/_]main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:${layer_optimization}>)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${TRACEQ_UNITY_BUILD}
                                           UNITY_BUILD_BATCH_SIZE 0)

  file(REAL_PATH ${PROJECT_SOURCE_DIR} project_directory)
  file(RELATIVE_PATH relative_directory ${project_directory} ${source_directory})
  set(include_directory ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET relative_directory PARENT_PATH parent)
  file(MAKE_DIRECTORY ${include_directory}/${parent})
  file(CREATE_LINK ${source_directory} ${include_directory}/${relative_directory} SYMBOLIC)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${include_directory}>)
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# The header-only part of storage/base, which is all of storage/ that clients can include.
add_library(traceq_base_headers INTERFACE)
set(base_include_directory ${PROJECT_BINARY_DIR}/include/traceq_base_headers)
file(MAKE_DIRECTORY ${base_include_directory}/storage/base)
foreach(header clock.h direct_mapped_cache.h error.h mutex.h posix.h status_macros.h text.h)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/storage/base/${header}
       ${base_include_directory}/storage/base/${header} SYMBOLIC)
endforeach()
target_include_directories(traceq_base_headers INTERFACE ${base_include_directory})
