set(frames -O2 -fno-omit-frame-pointer -fno-optimize-sibling-calls)
set(clang_static ${CAIRN_CLANG} -fuse-ld=lld -static -Qunused-arguments)

cairn_workload(with_capabilities with_capabilities.c FLAGS -O2 -D_GNU_SOURCE)

if(CAIRN_ARCH STREQUAL x86_64)
  cairn_workload(chain_i386 chain.c
    COMPILER ${clang_static} --target=i686-linux-gnu FLAGS ${frames})
  return()
endif()

set(signed ${frames} -mbranch-protection=pac-ret+leaf)
cairn_workload(chain_signed chain.c FLAGS ${signed})
cairn_workload(chain_no_tables chain.c
  FLAGS ${signed} -fno-asynchronous-unwind-tables -fno-unwind-tables)

set(gcc_arm arm-linux-gnueabihf-gcc-12 -static)
set(clang_arm ${clang_static} --target=armv7a-linux-gnueabihf)
cairn_workload(chain_gcc chain.c COMPILER ${gcc_arm} FLAGS ${frames} -marm)
cairn_workload(chain_clang chain.c COMPILER ${clang_arm} FLAGS ${frames} -marm)
cairn_workload(chain_thumb chain.c COMPILER ${clang_arm} FLAGS ${frames} -mthumb)

# Each compiler builds every other function of these.
cairn_workload(chain_odd.o chain.c
  COMPILER ${gcc_arm} FLAGS ${frames} -marm -c -DEVEN=0)
file(RELATIVE_PATH odd ${CMAKE_CURRENT_SOURCE_DIR}
     ${PROJECT_BINARY_DIR}/workloads/chain_odd.o)
foreach(mode arm thumb)
  cairn_workload(chain_gcc_and_${mode} chain.c ${odd}
    COMPILER ${clang_arm} FLAGS ${frames} -m${mode} -DODD=0)
endforeach()
