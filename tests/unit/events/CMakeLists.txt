cairn_test(cairn_events)
