# Adds every folder in `parent` that has a CMakeLists.txt.
function(cairn_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Every library under userspace/, for the program to link.
add_library(cairn_userspace INTERFACE)

# cairn_library(NAME [DEPENDENCY...]): cairn_NAME from the sources in this folder
# and below it.
function(cairn_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(cairn_${name} STATIC ${sources})
  target_link_libraries(cairn_${name} PUBLIC cairn_options ${ARGN})
  target_precompile_headers(cairn_${name} REUSE_FROM cairn_headers)
  target_link_libraries(cairn_userspace INTERFACE cairn_${name})
endfunction()
