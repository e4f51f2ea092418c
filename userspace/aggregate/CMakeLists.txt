cairn_library(aggregate cairn_unwind)
