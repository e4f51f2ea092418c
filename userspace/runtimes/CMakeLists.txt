cairn_library(runtimes cairn_net cairn_process)

target_sources(cairn_runtimes PRIVATE
  ${PROJECT_SOURCE_DIR}/arch/${CAIRN_ARCH}/decoder.cc)

if(CAIRN_ARCH STREQUAL x86_64)
  cairn_find_archives(capstone capstone)
  target_link_libraries(cairn_runtimes PRIVATE ${capstone})
endif()
