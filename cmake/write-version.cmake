# Runs at every build, so that the recorded commit is never stale. An unchanged file is not rewritten.
execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
                WORKING_DIRECTORY "${SOURCE}" OUTPUT_VARIABLE COMMIT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(COMMIT STREQUAL "" OR NOT EXISTS "${SOURCE}/.git")
  set(COMMIT unknown)
endif()
file(READ "${FLAGS_FILE}" FLAGS)
configure_file("${SOURCE}/cmake/version.cpp.in" "${OUTPUT}" @ONLY)
