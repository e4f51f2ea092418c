cairn_library(unwind cairn_process)
