# Build one of these for all of a kind: unit_tests, kernel_tests and so on.
foreach(kind unit kernel guest interop)
  add_custom_target(${kind}_tests)
endforeach()
add_custom_target(workloads)
add_custom_target(fuzzers)

# Test code need not be fast, and compiles much sooner unoptimized.
cairn_precompile(cairn_test_headers <gmock/gmock.h> <nlohmann/json.hpp>)
target_link_libraries(cairn_test_headers PRIVATE GTest::gmock)
target_compile_options(cairn_test_headers PRIVATE -O0)
function(cairn_compile_as_test target)
  target_compile_options(${target} PRIVATE -O0)
  target_precompile_headers(${target} REUSE_FROM cairn_test_headers)
endfunction()

# cairn_test([ALONE] [LIBRARY...]) in tests/KIND/NAME: the program tests/KIND_NAME_test
# from that folder's sources, with the ctest label KIND. ctest does not know the
# kind `guest`, whose tests change the machine. ALONE runs no other test beside.
function(cairn_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg ALONE "" "")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent)
  cmake_path(GET parent FILENAME kind)
  set(target ${kind}_${name}_test)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${target} ${sources})
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${target} PRIVATE
    ${arg_UNPARSED_ARGUMENTS} cairn_test_support GTest::gmock_main)
  add_dependencies(${kind}_tests ${target})
  if(NOT kind STREQUAL unit)
    add_dependencies(${target} cairn workloads)
  endif()
  cairn_compile_as_test(${target})
  if(NOT CMAKE_CROSSCOMPILING AND NOT kind STREQUAL guest)
    gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST
      DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES TEST_PREFIX ${kind}.${name}.
      PROPERTIES LABELS ${kind} TIMEOUT 300 RUN_SERIAL ${arg_ALONE})
  endif()
endfunction()

# cairn_workload(NAME SOURCE... [COMPILER WORD...] FLAGS FLAG...): workloads/NAME,
# a program or library to profile, built with exactly these flags. The compiler
# is the build's own C compiler unless named.
function(cairn_workload name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMPILER;FLAGS")
  if(NOT arg_COMPILER)
    set(arg_COMPILER ${CMAKE_C_COMPILER} ${CAIRN_WORKLOAD_TARGET_FLAGS})
  endif()
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/
       OUTPUT_VARIABLE sources)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/workloads/*.h)
  set(output ${PROJECT_BINARY_DIR}/workloads/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/workloads)
  add_custom_command(OUTPUT ${output} DEPENDS ${sources} ${headers} VERBATIM
    COMMAND ${arg_COMPILER} -I${PROJECT_SOURCE_DIR} -o ${output} ${sources}
            ${arg_FLAGS})
  add_custom_target(workload_${name} ALL DEPENDS ${output})
  add_dependencies(workloads workload_${name})
endfunction()

# cairn_fuzzers([LIBRARY...]): fuzz/NAME for each NAME_fuzzer.cc in this folder.
# They exist in a build whose CAIRN_SANITIZE has fuzzer-no-link.
function(cairn_fuzzers)
  if(NOT CAIRN_SANITIZE MATCHES fuzzer)
    return()
  endif()
  file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cc)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM target)
    add_executable(${target} ${source})
    set_target_properties(${target} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
    target_link_libraries(${target} PRIVATE cairn_options ${ARGN})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${target})
  endforeach()
endfunction()
