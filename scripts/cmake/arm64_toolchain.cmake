# Cross-compiles for arm64 with clang and lld. Pass -DCMAKE_SYSROOT the folder
# that `scripts/guest/fetch sysroot arm64` prints.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)

set(triple aarch64-linux-gnu)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
foreach(language C CXX ASM)
  set(CMAKE_${language}_COMPILER_TARGET ${triple})
endforeach()
set(CMAKE_EXE_LINKER_FLAGS_INIT -fuse-ld=lld)
set(CAIRN_WORKLOAD_TARGET_FLAGS --target=${triple} --sysroot=${CMAKE_SYSROOT}
    -fuse-ld=lld -Qunused-arguments)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
# Installing runs the program, for its man page.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
