cairn_workload(waiter waiter.c FLAGS -O2 -g -fno-omit-frame-pointer -pthread)
cairn_workload(waker waker.c FLAGS -O2 -g -D_GNU_SOURCE -pthread)
