cairn_test(cairn_query)
