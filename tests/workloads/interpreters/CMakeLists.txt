# Beside the built programs, so that they go into guests too.
file(GLOB scripts CONFIGURE_DEPENDS *.php *.rb *.pl)
file(COPY ${scripts} DESTINATION ${PROJECT_BINARY_DIR}/workloads)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
