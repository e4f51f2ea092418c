# Most of a file's compile time goes into library headers, so the common ones are
# compiled once. That hides a missing include of one of them, which is why
# scripts/lint-cpp also compiles userspace/ without.
set(CAIRN_COMMON_HEADERS
  <algorithm> <deque> <filesystem> <functional> <future> <map> <memory> <optional>
  <set> <string> <vector>
  <absl/container/btree_map.h> <absl/container/flat_hash_map.h>
  <absl/container/flat_hash_set.h> <absl/container/inlined_vector.h>
  <absl/functional/function_ref.h> <absl/status/statusor.h> <absl/strings/str_cat.h>
  <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h>
  <absl/time/time.h>)

# cairn_precompile(NAME [HEADER...]): a target with those and the common headers,
# for others with the same flags to REUSE_FROM.
function(cairn_precompile name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/empty.cc CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/generated/empty.cc)
  target_link_libraries(${name} PRIVATE cairn_options)
  target_precompile_headers(${name} PRIVATE ${CAIRN_COMMON_HEADERS} ${ARGN})
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # ccache can then tell that a header compiled twice is the same.
  target_compile_options(cairn_options INTERFACE "SHELL:-Xclang -fno-pch-timestamp")
endif()
cairn_precompile(cairn_headers)
