# The commands with all their libraries inside, for any system whose glibc is at least this one.
set(oldest_glibc 2.31)
set(folder ${CMAKE_CURRENT_LIST_DIR})

enable_language(ASM)
add_custom_command(OUTPUT old_versions.S DEPENDS ${folder}/bind-old-versions
                   COMMAND ${folder}/bind-old-versions ${oldest_glibc} ${CMAKE_C_COMPILER} >old_versions.S)
add_library(perfsym_old_glibc OBJECT ${PROJECT_BINARY_DIR}/old_versions.S ${folder}/newer_functions.c)
set_target_properties(perfsym_old_glibc PROPERTIES C_VISIBILITY_PRESET hidden)

foreach(program IN ITEMS perfsym_command perfsym-perfparser)
  # Threads and dlopen were not part of libc itself before 2.34.
  target_link_libraries(${program} PRIVATE perfsym_old_glibc -Wl,--no-as-needed,-l:libpthread.so.0,-l:libdl.so.2,--as-needed)
  target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--gc-sections,-Map=${program}.map)
endforeach()

add_custom_target(portable DEPENDS perfsym_command perfsym-perfparser
                  COMMAND ${folder}/pack ${oldest_glibc} perfsym-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
