cairn_workload(truth_addon.node truth_addon.c FLAGS -O2 -shared -fPIC)

# Beside the built programs, so that they go into guests too.
file(GLOB scripts CONFIGURE_DEPENDS *.js)
file(COPY ${scripts} DESTINATION ${PROJECT_BINARY_DIR}/workloads)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
