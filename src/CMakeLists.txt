add_library(perfsym_engine STATIC)
perfsym_add_unit(perfsym_engine base recording elf)
perfsym_add_unit(perfsym_engine files image image/kernel image/jit address_space machine)
perfsym_add_unit(perfsym_engine unwind symbols symbols/dwarf symbols/index code)
perfsym_add_unit(perfsym_engine symbols/names)
perfsym_add_unit(perfsym_engine samples trace trace/coresight stacks pipeline)
perfsym_add_unit(perfsym_engine store query)
perfsym_add_unit(perfsym_engine runtimes/python record snapshot)
perfsym_add_unit(perfsym_engine output output/text output/tables output/pages output/viewers)
perfsym_add_unit(perfsym_engine ingest streams streams/script)
perfsym_add_unit(perfsym_engine diagnosis archive session options answers api COLD)
perfsym_embed(perfsym_engine views.sql output/tables/views.sql)
perfsym_embed(perfsym_engine flame_graph.js output/pages/shared/page.js)
perfsym_embed(perfsym_engine explorer.js output/pages/explorer/exploration.js)
perfsym_embed(perfsym_engine map_page.js diagnosis/map_page.js)
foreach(name IN ITEMS page.css explorer.css page.html)
  perfsym_embed(perfsym_engine ${name} output/pages/${name})
endforeach()
target_include_directories(perfsym_engine PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(perfsym_engine PUBLIC perfsym_dependencies)

# The libraries for tool authors.
function(perfsym_add_public_library target folder)
  add_library(${target} SHARED)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${folder}/exports.map)
  set_property(TARGET ${target} PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/exports.map)
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 INSTALL_RPATH $ORIGIN)
endfunction()

# The Python module holds the same objects, so that it needs no library of perfsym's.
add_library(perfsym_interface OBJECT)
perfsym_add_unit(perfsym_interface api/c)
target_link_libraries(perfsym_interface PUBLIC perfsym_engine)
perfsym_add_public_library(perfsym api/c)
target_link_libraries(perfsym PRIVATE perfsym_interface)
target_compile_features(perfsym INTERFACE cxx_std_20)
add_library(perfsym::perfsym ALIAS perfsym)

if(PERFSYM_WITH_DWFL)
  perfsym_add_public_library(perfsym-dwfl api/dwfl)
  perfsym_add_unit(perfsym-dwfl api/dwfl)
  target_link_libraries(perfsym-dwfl PUBLIC perfsym $<BUILD_INTERFACE:PkgConfig::PERFSYM_DW> $<INSTALL_INTERFACE:dw>
                                     PRIVATE PkgConfig::PERFSYM_CORE)
  set_target_properties(perfsym-dwfl PROPERTIES EXPORT_NAME dwfl)
  add_library(perfsym::dwfl ALIAS perfsym-dwfl)
endif()

# The commands. A project that takes perfsym in builds them only if it asks for them.
add_library(perfsym_commands STATIC EXCLUDE_FROM_ALL)
perfsym_add_unit(perfsym_commands cli cli/commands cli/run COLD)
perfsym_add_unit(perfsym_commands cli/browser COLD)
target_link_libraries(perfsym_commands PUBLIC perfsym_engine)

# The command holds it, and so needs no file beside it. It must load into any JVM, so no setting of this build applies.
set(jvm_agent ${CMAKE_CURRENT_BINARY_DIR}/jvm_agent.so)
add_custom_command(OUTPUT ${jvm_agent} DEPENDS runtimes/jvm/agent.c
                   COMMAND ${CMAKE_C_COMPILER} -O1 -s -shared -fPIC -nostdlib -fno-stack-protector -U_FORTIFY_SOURCE
                           $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mno-outline-atomics>
                           ${CMAKE_CURRENT_SOURCE_DIR}/runtimes/jvm/agent.c -o ${jvm_agent} COMMAND_EXPAND_LISTS)
perfsym_embed(perfsym_commands jvm_agent.so ${jvm_agent})

add_executable(perfsym_command cli/programs/perfsym.cpp)
add_executable(perfsym-perfparser cli/programs/perfsym_perfparser.cpp)
set_target_properties(perfsym_command PROPERTIES OUTPUT_NAME perfsym)
foreach(program IN ITEMS perfsym_command perfsym-perfparser)
  target_link_libraries(${program} PRIVATE perfsym_commands)
  set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${PROJECT_IS_TOP_LEVEL}>>)
endforeach()
