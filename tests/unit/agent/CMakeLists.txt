cairn_test(cairn_agent)
