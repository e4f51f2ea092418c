cairn_library(events cairn_base)
