set(plain -O2 -fno-omit-frame-pointer)

foreach(name alpha beta)
  cairn_workload(${name} spinner.c FLAGS ${plain} -DNAME=${name})
  cairn_workload(${name}_fixed spinner.c FLAGS ${plain} -DNAME=${name} -no-pie)
  cairn_workload(${name}_no_id spinner.c
    FLAGS ${plain} -DNAME=${name} -Wl,--build-id=none)
  cairn_workload(${name}_plugin.so plugin.c
    FLAGS -O2 -fomit-frame-pointer -shared -fPIC -DNAME=${name} -DIS_${name})
endforeach()

set(twins ${plain} -DNAME=alpha -Wl,--build-id=0x0123456789abcdef)
cairn_workload(alpha_twin spinner.c FLAGS ${twins})
cairn_workload(alpha_stripped spinner.c FLAGS ${twins} -s)
# The same ID and the same code as alpha_twin, under other names.
cairn_workload(gamma_twin spinner.c
  FLAGS ${plain} -DNAME=gamma -Wl,--build-id=0x0123456789abcdef)
foreach(name alpha beta)
  cairn_workload(${name}_twin.so plugin.c FLAGS -O2 -fomit-frame-pointer -shared
    -fPIC -DNAME=${name} -DIS_${name} -Wl,--build-id=0xfeedface)
endforeach()

cairn_workload(without_perf_events without_perf_events.c FLAGS -O2)
cairn_workload(copied_code copied_code.c
  FLAGS -O2 -fomit-frame-pointer -D_GNU_SOURCE)
cairn_workload(forking_jit forking_jit.c FLAGS ${plain} -D_GNU_SOURCE -static)

set(link_pie -pie -fPIE)
set(link_fixed -no-pie)
set(link_static -static)
set(link_static_pie -static-pie -fPIE)
set(link_high_base -no-pie -Wl,-Ttext=0x10000000)
set(link_two_segments -pie -fPIE -DFAR_CODE -Wl,--section-start=far=0x800000)
set(link_no_id -Wl,--build-id=none)
set(linkers lld)
if(NOT CMAKE_CROSSCOMPILING)
  list(APPEND linkers bfd)
endif()
foreach(linker IN LISTS linkers)
  foreach(mode pie fixed static static_pie high_base two_segments no_id)
    cairn_workload(linked_${linker}_${mode} spinner.c COMPILER
      ${CAIRN_CLANG} ${CAIRN_WORKLOAD_TARGET_FLAGS}
      FLAGS ${plain} -DNAME=alpha -fuse-ld=${linker} ${link_${mode}})
  endforeach()
endforeach()

foreach(name brood exec_storm fixed_work interrupted leader_exits many_mappings many_stacks
        many_threads memfd_exec page_toucher plugin_host recursion system_calls thread_names)
  cairn_workload(${name} ${name}.c FLAGS ${plain} -D_GNU_SOURCE)
endforeach()
cairn_workload(recursion_no_fp recursion.c FLAGS -O2 -fomit-frame-pointer)

if(CAIRN_ARCH STREQUAL x86_64)
  cairn_workload(bad_frames bad_frames.c FLAGS ${plain})
endif()
