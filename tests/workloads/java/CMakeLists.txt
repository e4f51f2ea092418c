# Class files and jni.h are the same for every architecture.
find_program(JAVAC javac REQUIRED)
file(REAL_PATH ${JAVAC} javac)
cmake_path(GET javac PARENT_PATH bin)
cairn_workload(libtruth_jni.so truth_jni.c
  FLAGS -O2 -shared -fPIC -I${bin}/../include -I${bin}/../include/linux)

file(GLOB sources CONFIGURE_DEPENDS *.java)
set(folder ${PROJECT_BINARY_DIR}/workloads)
add_custom_command(OUTPUT ${folder}/Truth.class DEPENDS ${sources} VERBATIM
  COMMAND ${JAVAC} --release 11 -encoding UTF-8 -Xlint:all -Werror -d ${folder} ${sources})
add_custom_target(workload_classes ALL DEPENDS ${folder}/Truth.class)
add_dependencies(workloads workload_classes)
