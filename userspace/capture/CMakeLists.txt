cairn_find_archives(libbpf bpf elf z)
cairn_library(capture cairn_events ${libbpf})
cairn_bpf_skeleton(cairn_capture ${PROJECT_SOURCE_DIR}/bpf/cairn.bpf.c cairn_bpf)
cairn_bpf_skeleton(cairn_capture ${PROJECT_SOURCE_DIR}/bpf/cairn_basic.bpf.c
                   cairn_basic_bpf)
cairn_bpf_skeleton(cairn_capture ${PROJECT_SOURCE_DIR}/bpf/kernel_symbol.bpf.c
                   kernel_symbol_bpf)
cairn_bpf_skeleton(cairn_capture ${PROJECT_SOURCE_DIR}/bpf/event_users.bpf.c
                   event_users_bpf)
