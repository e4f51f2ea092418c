cairn_library(runtimes cairn_process)
