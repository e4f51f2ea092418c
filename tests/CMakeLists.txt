find_package(GTest REQUIRED)
include(GoogleTest)
include(${PROJECT_SOURCE_DIR}/scripts/cmake/test_targets.cmake)

add_subdirectory(support)
foreach(kind workloads unit kernel guest interop fuzz bench)
  cairn_add_subdirectories(${CMAKE_CURRENT_SOURCE_DIR}/${kind})
endforeach()
