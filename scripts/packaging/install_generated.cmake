# Runs at install time, since the unit and the man page name the prefix, which may
# be given only then, and no build should wait for the notices.
cmake_policy(VERSION 3.25)
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
string(REGEX REPLACE "/$" "" prefix "${prefix}")
set(config_folder "${prefix}/etc/cairn")
if(prefix STREQUAL "/usr")
  set(config_folder /etc/cairn)
endif()

# Root may install what another user built, so nothing stays in their folder.
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE scratch
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
configure_file("${CMAKE_CURRENT_LIST_DIR}/cairn-agent.service.in"
               "${scratch}/cairn-agent.service" @ONLY)
execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/describe-commands" ${run_cairn}
                OUTPUT_VARIABLE commands OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
configure_file("${source_folder}/docs/cairn.1.in" "${scratch}/cairn.1" @ONLY)
execute_process(COMMAND gzip -9n "${scratch}/cairn.1" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${print_notices} OUTPUT_FILE "${scratch}/THIRD-PARTY-NOTICES"
                COMMAND_ERROR_IS_FATAL ANY)

file(INSTALL "${scratch}/THIRD-PARTY-NOTICES" TYPE FILE
     DESTINATION "${prefix}/share/doc/cairn")
file(INSTALL "${scratch}/cairn-agent.service" TYPE FILE
     DESTINATION "${prefix}/lib/systemd/system")
file(INSTALL "${scratch}/cairn.1.gz" TYPE FILE
     DESTINATION "${prefix}/share/man/man1")
if(NOT EXISTS "$ENV{DESTDIR}${config_folder}/agent.conf")
  file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/agent.conf" TYPE FILE
       DESTINATION "${config_folder}")
endif()
file(REMOVE_RECURSE "${scratch}")
