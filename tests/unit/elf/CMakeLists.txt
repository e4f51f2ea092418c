cairn_test(cairn_elf)
