# Dependencies of the C++ client, for this build and for find_package(traceq).
find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
# Debian's Protocol Buffers have no config file.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
