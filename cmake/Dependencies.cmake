include(${CMAKE_CURRENT_LIST_DIR}/ClientDependencies.cmake)

find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_path(UTF8CPP_INCLUDE utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
include_directories(SYSTEM ${UTF8CPP_INCLUDE})
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

if(TRACEQ_DAEMON)
  find_package(OpenSSL REQUIRED)
  find_package(prometheus-cpp CONFIG REQUIRED)
  find_package(TBB CONFIG REQUIRED)
  pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
endif()
