cairn_library(unwind cairn_runtimes)

target_sources(cairn_unwind PRIVATE
  ${PROJECT_SOURCE_DIR}/arch/${CAIRN_ARCH}/decoder.cc)

if(CAIRN_ARCH STREQUAL x86_64)
  pkg_check_modules(capstone REQUIRED IMPORTED_TARGET capstone)
  target_link_libraries(cairn_unwind PRIVATE PkgConfig::capstone)
endif()
