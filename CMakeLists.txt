cmake_minimum_required(VERSION 3.25)

include(scripts/cmake/default_compiler.cmake)
project(cairn VERSION 1.0.0 LANGUAGES C CXX ASM
        DESCRIPTION "An eBPF stack profiler")

option(CAIRN_TESTS "Build the tests" ON)
set(CAIRN_SANITIZE "" CACHE STRING "A value for -fsanitize=")

include(scripts/cmake/compiler_options.cmake)
include(scripts/cmake/dependencies.cmake)
include(scripts/cmake/http_libraries.cmake)
include(scripts/cmake/precompiled_headers.cmake)
include(scripts/cmake/targets.cmake)
include(scripts/cmake/bpf.cmake)

cairn_add_subdirectories(${PROJECT_SOURCE_DIR}/userspace)
include(scripts/cmake/packaging.cmake)

if(CAIRN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
