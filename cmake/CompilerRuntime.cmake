# The programs need GCC 16's runtime libraries, which are newer than Debian 12's.
# Stripped copies go in lib/traceq of both the build tree and the installation, and
# a relative RPATH finds them. Linking them statically would leave two C++ runtimes
# in one process, because TBB and prometheus-cpp load the shared one.
set(runtime_directory lib/traceq)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${runtime_directory})
foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library}
                  OUTPUT_VARIABLE source OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(copy ${PROJECT_BINARY_DIR}/${runtime_directory}/${library})
  # Renamed into place, because a running daemon may have mapped the earlier copy.
  execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded -o ${copy}.new ${source}
                  COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${copy}.new ${copy})
  install(FILES ${copy} DESTINATION ${runtime_directory} COMPONENT programs)
endforeach()
set(CMAKE_BUILD_RPATH $ORIGIN/../${runtime_directory})
set(CMAKE_INSTALL_RPATH $ORIGIN/../${runtime_directory})

file(CONFIGURE OUTPUT gcc-runtime.copyright CONTENT [[
The files libstdc++.so.6 and libgcc_s.so.1 in lib/traceq are GCC's runtime libraries,
unmodified except that their symbol tables are stripped.
Copyright Free Software Foundation, Inc. They are licensed under the GNU General Public
License, version 3, with the GCC Runtime Library Exception, version 3.1.
Their source code and licenses are at https://gcc.gnu.org/.
]])
install(FILES ${PROJECT_BINARY_DIR}/gcc-runtime.copyright DESTINATION share/doc/traceq
        COMPONENT programs)
