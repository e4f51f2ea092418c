find_package(CLI11 REQUIRED)

# Subcommands register themselves, so their objects are linked in directly.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(cairn ${sources})
set_target_properties(cairn PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(main.cc PROPERTIES
  COMPILE_DEFINITIONS CAIRN_VERSION="${PROJECT_VERSION}")
target_precompile_headers(cairn REUSE_FROM cairn_headers)
target_link_libraries(cairn PRIVATE cairn_userspace CLI11::CLI11)

# The sanitizers' runtimes need the dynamic linker.
if(NOT CAIRN_SANITIZE)
  set_target_properties(cairn PROPERTIES CAIRN_STATIC ON)
  # Packed relocations are fewer pages to read at each start. The map tells
  # scripts/packaging/notices what was linked.
  target_link_options(cairn PRIVATE
    LINKER:-z,pack-relative-relocs,-z,relro,-z,now LINKER:-Map=$<TARGET_FILE:cairn>.map)
  # Capstone's table of architectures would bring in all twelve. It takes a null
  # entry for one that it was built without.
  foreach(unused ARM EVM M680X M68K Mips PPC Sparc SystemZ TMS320C64x XCore)
    target_link_options(cairn PRIVATE
      LINKER:--defsym=${unused}_global_init=0,--defsym=${unused}_option=0)
  endforeach()
endif()
