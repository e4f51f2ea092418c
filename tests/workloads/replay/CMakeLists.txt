set(no_fp -O2 -fomit-frame-pointer -D_GNU_SOURCE)

cairn_workload(snapshot snapshot.c FLAGS ${no_fp})
cairn_workload(crowd crowd.c FLAGS ${no_fp})
# The same code at the same offsets, with frames of different sizes.
cairn_workload(hop_small.so hop.c FLAGS ${no_fp} -shared -fPIC -DFRAME_BYTES=256)
cairn_workload(hop_large.so hop.c FLAGS ${no_fp} -shared -fPIC -DFRAME_BYTES=384)
cairn_workload(many_rules.so many_rules.c FLAGS ${no_fp} -shared -fPIC)
