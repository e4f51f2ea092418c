file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(cairn_test_support STATIC ${sources})
target_link_libraries(cairn_test_support PUBLIC cairn_base GTest::gmock)
cairn_compile_as_test(cairn_test_support)
set_source_files_properties(paths.cc PROPERTIES
  COMPILE_DEFINITIONS CAIRN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
