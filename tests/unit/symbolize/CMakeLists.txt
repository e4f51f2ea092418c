cairn_test(cairn_symbolize)
