cairn_library(query cairn_formats cairn_runtimes cairn_symbolize)

cairn_find_archives(capstone capstone)
target_link_libraries(cairn_query PRIVATE ${capstone})
