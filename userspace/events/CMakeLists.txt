cairn_library(events cairn_profile)
