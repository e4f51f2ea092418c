cairn_library(trace cairn_recorder)
target_sources(cairn_trace PRIVATE
  ${PROJECT_SOURCE_DIR}/arch/${CAIRN_ARCH}/calling_convention.cc)
