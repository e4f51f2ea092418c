cairn_test(cairn_profile)
