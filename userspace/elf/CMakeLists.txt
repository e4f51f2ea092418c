cairn_find_archives(elfutils dw elf lzma zstd z)
cairn_library(elf cairn_profile ${elfutils})
