cairn_test()
