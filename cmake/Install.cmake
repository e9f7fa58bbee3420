# `cmake --install`, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(share ${CMAKE_INSTALL_DATADIR})

set(programs traceq traceq-sample)
if(TRACEQ_DAEMON)
  list(APPEND programs traceqd)
endif()
# Adds the directories of non-system libraries, such as conda's, to the RPATH.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs} COMPONENT programs)

install(FILES client/cli/completion/traceq.bash RENAME traceq
        DESTINATION ${share}/bash-completion/completions)
install(FILES client/cli/completion/_traceq DESTINATION ${share}/zsh/vendor-completions)
install(FILES client/cli/completion/traceq.fish DESTINATION ${share}/fish/vendor_completions.d)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
find_program(HELP2MAN help2man)
if(HELP2MAN AND NOT CMAKE_CROSSCOMPILING AND NOT TRACEQ_SANITIZE)
  add_custom_command(
    OUTPUT man1/traceq.1
    COMMAND ${PROJECT_SOURCE_DIR}/cmake/make-manual-pages ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} man1
            ${programs}
    DEPENDS ${programs} cmake/make-manual-pages)
  add_custom_target(manual_pages ALL DEPENDS man1/traceq.1)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 TYPE MAN)
endif()

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/traceq)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/traceq)
install(TARGETS traceq_client traceq_grpc traceq_messages traceq_wire EXPORT traceq
        INCLUDES DESTINATION ${headers})
install(FILES client/cpp/client.h client/cpp/options.h client/cpp/reader.h
              client/cpp/record_stream.h DESTINATION ${headers}/client/cpp)
install(DIRECTORY proto ${PROJECT_BINARY_DIR}/generated/traceq DESTINATION ${headers}
        FILES_MATCHING PATTERN *.h PATTERN *.proto)
install(FILES cmake/include/ciso646 DESTINATION ${headers})
install(EXPORT traceq NAMESPACE traceq:: FILE Targets.cmake DESTINATION ${package})
file(CONFIGURE OUTPUT traceqConfig.cmake @ONLY CONTENT [[
include(${CMAKE_CURRENT_LIST_DIR}/ClientDependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Targets.cmake)
]])
write_basic_package_version_file(traceqConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/ClientDependencies.cmake ${PROJECT_BINARY_DIR}/traceqConfig.cmake
              ${PROJECT_BINARY_DIR}/traceqConfigVersion.cmake DESTINATION ${package})

if(TRACEQ_DAEMON)
  install(DIRECTORY deploy/slurm DESTINATION ${share}/traceq USE_SOURCE_PERMISSIONS)
  install(FILES deploy/systemd/traceqd.toml DESTINATION ${share}/traceq)
  install(FILES deploy/systemd/traceqd.service DESTINATION lib/systemd/system)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
      ${PROJECT_SOURCE_DIR}/deploy/debian/postinst ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS traceq-client)
else()
  set(CPACK_PACKAGE_NAME traceq-client)
endif()
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The traceq project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openssh-client)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgrpc++-dev, libprotobuf-dev, libzstd-dev, protobuf-compiler-grpc")
include(CPack)
