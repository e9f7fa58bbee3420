# Links gRPC, Protocol Buffers and Abseil statically, where the system has their
# archives. As 50 shared libraries they take longer to load than most queries take.
# OpenSSL stays shared.
get_directory_property(libraries IMPORTED_TARGETS)
list(FILTER libraries INCLUDE REGEX "^(absl::|gRPC::|protobuf::libprotobuf$)")
set(archives "")
foreach(library ${libraries})
  get_target_property(type ${library} TYPE)
  if(type MATCHES "SHARED|UNKNOWN")
    get_target_property(path ${library} LOCATION)
    string(REGEX REPLACE "\\.so[.0-9]*$" ".a" path ${path})
    if(NOT EXISTS ${path})
      return()
    endif()
    list(APPEND archives ${library} ${path})
  endif()
endforeach()

while(archives)
  list(POP_FRONT archives library path)
  set_target_properties(${library} PROPERTIES IMPORTED_CONFIGURATIONS STATIC
                                              IMPORTED_LOCATION ${path}
                                              IMPORTED_LOCATION_RELEASE ${path}
                                              IMPORTED_LOCATION_STATIC ${path})
endwhile()
add_link_options(LINKER:--gc-sections)

# The programs contain their code, so their copyright notices are installed too.
foreach(package libabsl-dev libgrpc++-dev libprotobuf-dev)
  install(FILES /usr/share/doc/${package}/copyright RENAME ${package}.copyright
          DESTINATION share/doc/traceq COMPONENT programs OPTIONAL)
endforeach()
