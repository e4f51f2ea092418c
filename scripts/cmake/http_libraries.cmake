# cairn_curl and cairn_microhttpd, from scripts/build-http-libraries.
set(script ${PROJECT_SOURCE_DIR}/scripts/build-http-libraries)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
execute_process(
  COMMAND ${script} ${CAIRN_CLANG} ${CMAKE_LIBRARY_ARCHITECTURE} ${CMAKE_SYSROOT}
  OUTPUT_VARIABLE CAIRN_HTTP_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)

foreach(name curl microhttpd)
  add_library(cairn_${name} STATIC IMPORTED)
  set_target_properties(cairn_${name} PROPERTIES
    IMPORTED_LOCATION ${CAIRN_HTTP_PREFIX}/lib/lib${name}.a
    INTERFACE_INCLUDE_DIRECTORIES ${CAIRN_HTTP_PREFIX}/include)
endforeach()
cairn_find_archives(archives ssl crypto z)
target_link_libraries(cairn_curl INTERFACE ${archives})
