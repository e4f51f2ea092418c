cairn_workload(waiter waiter.c FLAGS -O2 -g -fno-omit-frame-pointer -pthread)
