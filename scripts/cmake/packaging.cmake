# What `cmake --install` installs, and scripts/package packs.
set(packaging ${PROJECT_SOURCE_DIR}/scripts/packaging)

install(TARGETS cairn RUNTIME DESTINATION bin)
install(FILES ${packaging}/completion.bash
        DESTINATION share/bash-completion/completions RENAME cairn)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/cairn
        FILES_MATCHING PATTERN *.md)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/cairn OPTIONAL)
install(CODE "
  set(source_folder \"${PROJECT_SOURCE_DIR}\")
  set(print_notices \"${packaging}/notices;$<TARGET_FILE:cairn>.map;${CAIRN_ARCH}\"
                    \"${CAIRN_HTTP_PREFIX};${CMAKE_SYSROOT}\")
  set(run_cairn \"${CMAKE_CROSSCOMPILING_EMULATOR};$<TARGET_FILE:cairn>\")")
install(SCRIPT ${packaging}/install_generated.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME cairn)
set(CPACK_PACKAGE_CONTACT "The cairn project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "eBPF stack profiler")
set(CPACK_PACKAGE_DESCRIPTION
  "Samples kernel and user stacks, of a command or of the whole system, and
writes flame graphs, pprof and compiler profiles. Its agent profiles a host
without end, for a folder, Grafana Pyroscope or Parca.")
set(CPACK_PACKAGE_FILE_NAME cairn-${PROJECT_VERSION}-linux-${CAIRN_ARCH})
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
  WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
string(REPLACE x86_64 amd64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${CAIRN_ARCH})
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libc6-dbg")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${packaging}/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
