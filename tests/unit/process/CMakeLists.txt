cairn_test(cairn_process)
