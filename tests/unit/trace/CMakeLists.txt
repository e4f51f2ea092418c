cairn_test(cairn_trace)
# Every architecture's convention, not only this machine's.
file(GLOB conventions ${PROJECT_SOURCE_DIR}/arch/*/calling_convention.cc)
list(FILTER conventions EXCLUDE REGEX /arch/${CAIRN_ARCH}/)
target_sources(unit_trace_test PRIVATE ${conventions})
