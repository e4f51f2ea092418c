cairn_library(heap cairn_capture cairn_unwind)
