# What `cmake --install` installs, and `cpack -G DEB` packs.
set(packaging ${PROJECT_SOURCE_DIR}/scripts/packaging)

install(TARGETS cairn RUNTIME DESTINATION bin)
install(FILES ${packaging}/completion.bash
        DESTINATION share/bash-completion/completions RENAME cairn)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/cairn
        FILES_MATCHING PATTERN *.md)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/cairn OPTIONAL)
install(CODE "
  set(source_folder \"${PROJECT_SOURCE_DIR}\")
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
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
  WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libc6-dbg")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${packaging}/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
