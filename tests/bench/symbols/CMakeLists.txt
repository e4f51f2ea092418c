add_executable(dwarf_readers dwarf_readers.cc)
set_target_properties(dwarf_readers PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(dwarf_readers PRIVATE cairn_elf)
