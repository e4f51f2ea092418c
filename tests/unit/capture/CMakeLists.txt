cairn_test(cairn_capture)
