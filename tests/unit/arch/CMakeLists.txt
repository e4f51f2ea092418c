# The native walker once for each architecture, as WalkStack_NAME.
add_library(cairn_test_walkers INTERFACE)
foreach(arch arm64 ppc64le s390x x86_64)
  set(walker cairn_test_walker_${arch})
  add_library(${walker} STATIC
    ${PROJECT_SOURCE_DIR}/userspace/unwind/walk/native_walker.cc)
  target_include_directories(${walker} PRIVATE ${PROJECT_SOURCE_DIR}/arch/${arch})
  foreach(name WalkStack StepFrame UndoReturnProbe SignalSlot)
    target_compile_definitions(${walker} PRIVATE ${name}=${name}_${arch})
  endforeach()
  target_link_libraries(${walker} PRIVATE cairn_options)
  target_link_libraries(cairn_test_walkers INTERFACE ${walker})
endforeach()

cairn_test(cairn_test_walkers)
