cairn_workload(demo demo.c FLAGS -O2 -g -fno-omit-frame-pointer)
