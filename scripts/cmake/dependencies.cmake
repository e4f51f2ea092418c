# Libraries that every folder may use. A folder finds the others itself.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

target_link_libraries(cairn_options INTERFACE
  absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set
  absl::function_ref absl::hash absl::inlined_vector absl::node_hash_map
  absl::status absl::statusor absl::str_format absl::strings absl::time
  Threads::Threads)
