# Makes the text of a file available to a target as one string literal: #include "embedded/NAME.inc". A module of
# JavaScript is first joined with all that it imports, into a script that has its exports in `bundle`.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${FROM} content)
  file(WRITE ${TO} "R\"embedded(${content})embedded\"\n")
  return()
endif()

find_program(PERFSYM_ESBUILD esbuild REQUIRED)
function(perfsym_embed target name path)
  set(made ${PROJECT_BINARY_DIR}/generated/embedded/${name})
  cmake_path(ABSOLUTE_PATH path)
  set(sources ${path})
  if(path MATCHES "[.]js$")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.js)
    set(bundling COMMAND ${PERFSYM_ESBUILD} ${path} --bundle --minify --global-name=bundle --log-level=warning --outfile=${made})
    set(path ${made})
  endif()
  add_custom_command(OUTPUT ${made}.inc DEPENDS ${sources} ${bundling}
                     COMMAND ${CMAKE_COMMAND} -DFROM=${path} -DTO=${made}.inc -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  target_sources(${target} PRIVATE ${made}.inc)
endfunction()
