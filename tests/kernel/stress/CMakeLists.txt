# A flood of mapping records reaches every recorder on the machine.
cairn_test(ALONE cairn_capture cairn_formats)
