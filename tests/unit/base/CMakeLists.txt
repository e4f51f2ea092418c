cairn_test(cairn_base)
