cairn_test(cairn_recorder)
add_dependencies(unit_recorder_test workload_snapshot workload_hop_small.so
                 workload_hop_large.so workload_many_rules.so)
