find_program(CAIRN_BPFTOOL bpftool HINTS /usr/sbin REQUIRED)

# cairn_bpf_skeleton(TARGET SOURCE NAME): compiles SOURCE for BPF and lets TARGET
# include it, embedded, as "NAME.skel.h".
function(cairn_bpf_skeleton target source name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
  set(object ${folder}/${name}.o)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/${name}.skel.h
    DEPENDS ${source} DEPFILE ${object}.d VERBATIM
    COMMAND ${CAIRN_CLANG} ${CAIRN_BPF_FLAGS} -MD -MF ${object}.d
            -MT ${folder}/${name}.skel.h -c ${source} -o ${object}.full
    # Linking drops the DWARF and keeps the BTF.
    COMMAND ${CAIRN_BPFTOOL} gen object ${object} ${object}.full
    COMMAND ${CAIRN_BPFTOOL} gen skeleton ${object} name ${name}
            > ${folder}/${name}.skel.h)
  target_sources(${target} PRIVATE ${folder}/${name}.skel.h)
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
endfunction()

set(CAIRN_BPF_FLAGS
  --target=bpf -mcpu=v3 -std=gnu17 -ffreestanding -O2 -g -Wall -Wextra -Werror
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
  -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include
  -I${PROJECT_SOURCE_DIR}/arch/${CAIRN_ARCH}
  -idirafter ${CMAKE_SYSROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE})

# An interpreter is a folder with a state.h. These headers include each one's.
file(GLOB states CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/bpf/runtimes/*/state.h)
foreach(part state frames)
  list(TRANSFORM states REPLACE "(.+)/state.h" "#include \"\\1/${part}.h\"\n"
       OUTPUT_VARIABLE lines)
  string(JOIN "" lines ${lines})
  file(CONFIGURE OUTPUT include/interpreter_${part}.h CONTENT "${lines}")
endforeach()
target_include_directories(cairn_options INTERFACE ${PROJECT_BINARY_DIR}/include)
list(APPEND CAIRN_BPF_FLAGS -I${PROJECT_BINARY_DIR}/include)
