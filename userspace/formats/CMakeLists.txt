# For MD5. Static, so that no other command pays for loading it.
find_library(MD_ARCHIVE libmd.a REQUIRED)

cairn_library(formats cairn_profile ZLIB::ZLIB nlohmann_json::nlohmann_json ${MD_ARCHIVE})

include(html/embed_viewer.cmake)
cairn_embed_viewer(cairn_formats)
