cairn_test(cairn_unwind)
