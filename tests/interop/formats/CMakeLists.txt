cairn_test(cairn_formats)
target_sources(interop_formats_test PRIVATE
  ${PROJECT_SOURCE_DIR}/tests/unit/formats/test_profiles.cc)
