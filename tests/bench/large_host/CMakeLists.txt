add_executable(large_host large_host.cc
               ${PROJECT_SOURCE_DIR}/tests/unit/recorder/replay.cc)
set_target_properties(large_host PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(large_host PRIVATE cairn_recorder cairn_test_support)
