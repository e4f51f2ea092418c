cairn_test(cairn_aggregate)
