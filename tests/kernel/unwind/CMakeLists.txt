cairn_test(cairn_formats)
