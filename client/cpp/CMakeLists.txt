traceq_add_layer(
  traceq_client .
  PUBLIC traceq_wire absl::time
  PRIVATE traceq_grpc absl::cord $<BUILD_LOCAL_INTERFACE:traceq_base_headers>)

# The script that ssh runs is shared with the Python package.
set(script ${PROJECT_SOURCE_DIR}/client/python/traceq/relay.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(READ ${script} text)
string(REGEX REPLACE "#[^\n]*\n|\n" " " text "${text}")
file(CONFIGURE OUTPUT relay_script.h @ONLY
     CONTENT "inline constexpr char kRelayScript[] = R\"sh(@text@)sh\";\n")
target_include_directories(traceq_client SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

target_compile_features(traceq_client PUBLIC cxx_std_20)
set_target_properties(traceq_client PROPERTIES EXPORT_NAME client)
add_library(traceq::client ALIAS traceq_client)
