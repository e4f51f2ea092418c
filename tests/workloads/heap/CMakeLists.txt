set(flags -O2 -g -fno-builtin -D_GNU_SOURCE -pthread)
cairn_workload(allocator allocator.c FLAGS ${flags})
cairn_workload(allocator_static allocator.c FLAGS ${flags} -static)
cairn_workload(operators operators.cc
  COMPILER ${CMAKE_CXX_COMPILER} ${CAIRN_WORKLOAD_TARGET_FLAGS}
  FLAGS ${flags} -std=c++17 -fsized-deallocation -static)
