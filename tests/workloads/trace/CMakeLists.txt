find_package(Python3 REQUIRED COMPONENTS Interpreter)

# A small set of generated signatures, for guests that have no compiler.
function(signature_workload name source)
  add_custom_command(OUTPUT ${source} VERBATIM
    DEPENDS generate_signatures.py signature_types.py signature_support.h
    COMMAND Python3::Interpreter -B
            ${CMAKE_CURRENT_SOURCE_DIR}/generate_signatures.py ${ARGN} ${source})
  file(RELATIVE_PATH generated ${CMAKE_CURRENT_SOURCE_DIR}
       ${CMAKE_CURRENT_BINARY_DIR}/${source})
  cairn_workload(${name} ${generated}
    FLAGS -g -O2 -w -fno-exceptions -fno-threadsafe-statics)
endfunction()

signature_workload(signatures_c signatures.c --seed 1 --count 40)
signature_workload(signatures_cxx signatures.cc --seed 2 --count 40)
cairn_workload(traced traced.c FLAGS -g -O2 -pthread)
