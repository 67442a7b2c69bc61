add_library(perfsym_engine STATIC)
perfsym_add_folders(perfsym_engine
                    base recording elf files image image/kernel image/jit address_space machine unwind symbols
                    symbols/dwarf symbols/names code trace trace/coresight samples stacks pipeline store query archive session options tables api)
perfsym_embed(views.sql tables/views.sql)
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
perfsym_add_folders(perfsym_interface api/c)
target_link_libraries(perfsym_interface PUBLIC perfsym_engine)
# scripts/check-abi reads the types from the debug information.
target_compile_options(perfsym_interface PRIVATE $<$<BOOL:${BUILD_TESTING}>:-g>)
perfsym_add_public_library(perfsym api/c)
target_link_libraries(perfsym PRIVATE perfsym_interface)
target_compile_features(perfsym INTERFACE cxx_std_20)
add_library(perfsym::perfsym ALIAS perfsym)

if(PERFSYM_WITH_DWFL)
  perfsym_add_public_library(perfsym-dwfl api/dwfl)
  perfsym_add_folders(perfsym-dwfl api/dwfl)
  target_compile_options(perfsym-dwfl PRIVATE $<$<BOOL:${BUILD_TESTING}>:-g>)
  target_link_libraries(perfsym-dwfl PUBLIC perfsym $<BUILD_INTERFACE:PkgConfig::PERFSYM_DW> $<INSTALL_INTERFACE:dw>
                                     PRIVATE PkgConfig::PERFSYM_CORE)
  set_target_properties(perfsym-dwfl PROPERTIES EXPORT_NAME dwfl)
  add_library(perfsym::dwfl ALIAS perfsym-dwfl)
endif()

# The commands. A project that takes perfsym in builds them only if it asks for them.
add_library(perfsym_output STATIC EXCLUDE_FROM_ALL)
perfsym_add_folders(perfsym_output output output/script output/code output/pages output/viewers diagnosis)
file(GLOB shared_modules CONFIGURE_DEPENDS output/pages/shared/*.js)
file(GLOB explorer_modules CONFIGURE_DEPENDS output/pages/explorer/*.js)
perfsym_embed(shared ${shared_modules})
perfsym_embed(explorer ${explorer_modules})
perfsym_embed(map_page diagnosis/map_page.js)
foreach(name IN ITEMS page.css explorer.css page.html)
  perfsym_embed(${name} output/pages/${name})
endforeach()
target_link_libraries(perfsym_output PUBLIC perfsym_engine)

add_library(perfsym_arguments STATIC EXCLUDE_FROM_ALL)
perfsym_add_folders(perfsym_arguments cli/options cli/options/parser)
target_link_libraries(perfsym_arguments PUBLIC perfsym_output PRIVATE CLI11::CLI11)

add_library(perfsym_commands STATIC EXCLUDE_FROM_ALL)
perfsym_add_folders(perfsym_commands cli cli/commands cli/run)
target_link_libraries(perfsym_commands PUBLIC perfsym_arguments)

add_executable(perfsym_command cli/programs/perfsym.cpp)
add_executable(perfsym-perfparser cli/programs/perfsym_perfparser.cpp)
set_target_properties(perfsym_command PROPERTIES OUTPUT_NAME perfsym)
foreach(program IN ITEMS perfsym_command perfsym-perfparser)
  target_link_libraries(${program} PRIVATE perfsym_commands)
  set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${PROJECT_IS_TOP_LEVEL}>>)
endforeach()

# The unoptimized builds that tests make spend much of their time on these headers.
if(CMAKE_BUILD_TYPE MATCHES "^(Quick|Sanitize)$")
  foreach(target IN ITEMS perfsym_engine perfsym_output)
    target_precompile_headers(${target} PRIVATE <algorithm> <deque> <filesystem> <functional> <map> <mutex> <ranges> <set>
                                                <fmt/ranges.h> <boost/unordered/unordered_flat_map.hpp>)
  endforeach()
endif()
