cairn_library(top cairn_recorder)
cairn_find_archives(curses ncursesw tinfo)
target_link_libraries(cairn_top PRIVATE ${curses})
