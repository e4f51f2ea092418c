cairn_test(cairn_capture)
cairn_bpf_skeleton(kernel_ring_test ${CMAKE_CURRENT_SOURCE_DIR}/records.bpf.c
                   records_bpf)
