set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(CAIRN_ARCH arm64)
else()
  set(CAIRN_ARCH ${CMAKE_SYSTEM_PROCESSOR})
endif()

# What all of cairn's own C++ is built with; test workloads choose their own.
add_library(cairn_options INTERFACE)
target_include_directories(cairn_options INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
  ${PROJECT_SOURCE_DIR}/arch/${CAIRN_ARCH})
target_compile_options(cairn_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers
  -fPIE -ffunction-sections -fdata-sections)
target_link_options(cairn_options INTERFACE
  $<IF:$<BOOL:$<TARGET_PROPERTY:CAIRN_STATIC>>,-static-pie,-pie>
  LINKER:--gc-sections LINKER:--as-needed LINKER:--build-id=sha1)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # GCC 12 gives false warnings inside std::string and absl::InlinedVector.
  target_compile_options(cairn_options INTERFACE -Werror)
  # Debian's Abseil is built by GCC 12, whose mangling clang left after 17.
  target_compile_options(cairn_options INTERFACE
    -fclang-abi-compat=17 -Wno-missing-designated-field-initializers)
  target_link_options(cairn_options INTERFACE -fuse-ld=lld)
endif()
if(CAIRN_SANITIZE)
  target_compile_options(cairn_options INTERFACE
    -fsanitize=${CAIRN_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(cairn_options INTERFACE -fsanitize=${CAIRN_SANITIZE})
endif()
