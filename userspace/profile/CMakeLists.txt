cairn_find_archives(re2 re2)
cairn_library(profile cairn_base ${re2})
