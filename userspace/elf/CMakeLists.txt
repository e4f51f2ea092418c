pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libdw libelf liblzma libzstd)
cairn_library(elf cairn_profile PkgConfig::libelf ZLIB::ZLIB)
