cairn_library(modules cairn_elf)
