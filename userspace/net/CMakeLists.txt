cairn_library(net cairn_base cairn_curl)
