cairn_find_archives(iberty iberty)
cairn_library(symbolize cairn_capture cairn_modules cairn_unwind ${iberty})
target_link_libraries(cairn_symbolize PRIVATE cairn_net)
