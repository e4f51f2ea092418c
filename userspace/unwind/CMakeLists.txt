cairn_library(unwind cairn_runtimes)
