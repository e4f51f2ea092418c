# libdeflate is twice as fast as zlib, but cannot stream. libmd is for MD5.
cairn_find_archives(archives deflate md z)
cairn_library(formats cairn_profile nlohmann_json::nlohmann_json ${archives})

include(html/embed_viewer.cmake)
cairn_embed_viewer(cairn_formats)
