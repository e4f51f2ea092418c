# Libraries that every folder may use. A folder finds the others itself.
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)

# cairn_find_archives(VARIABLE NAME...): the paths of libNAME.a. The program is
# linked statically, and the tests use the same archives.
function(cairn_find_archives variable)
  set(paths)
  foreach(name IN LISTS ARGN)
    find_library(CAIRN_ARCHIVE_${name} lib${name}.a REQUIRED)
    list(APPEND paths ${CAIRN_ARCHIVE_${name}})
  endforeach()
  set(${variable} ${paths} PARENT_SCOPE)
endfunction()

# Debian has Abseil's archives, but its CMake files name only the shared libraries.
get_directory_property(imported IMPORTED_TARGETS)
foreach(target IN LISTS imported)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL SHARED_LIBRARY AND target MATCHES "^absl::(.*)" AND NOT CAIRN_SANITIZE)
    cairn_find_archives(archive absl_${CMAKE_MATCH_1})
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION_NONE ${archive})
  endif()
endforeach()

target_link_libraries(cairn_options INTERFACE
  absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set
  absl::function_ref absl::hash absl::inlined_vector absl::node_hash_map
  absl::status absl::statusor absl::str_format absl::strings absl::time
  Threads::Threads)
