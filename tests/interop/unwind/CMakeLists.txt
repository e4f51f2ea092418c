if(CAIRN_ARCH STREQUAL x86_64)
  cairn_test(cairn_unwind)
endif()
