cairn_test(cairn_runtimes)
