cairn_workload(growing_jit growing_jit.c FLAGS -O2 -fno-omit-frame-pointer -D_GNU_SOURCE)
