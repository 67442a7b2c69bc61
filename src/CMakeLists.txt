add_library(perfsym_engine STATIC)
perfsym_add_folders(perfsym_engine
                    base recording image address_space machine unwind symbols symbols/dwarf trace archive profile)
target_include_directories(perfsym_engine PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(perfsym_engine PUBLIC ${PERFSYM_LIBRARIES})

add_library(perfsym_output STATIC)
perfsym_add_folders(perfsym_output output output/script output/code output/pages output/viewers diagnosis)
perfsym_embed(perfsym_output output/pages/page.css output/pages/flame_graph.html output/pages/flame_graph.js
              diagnosis/map_page.js)
target_link_libraries(perfsym_output PUBLIC perfsym_engine)

add_library(perfsym_cli STATIC)
perfsym_add_folders(perfsym_cli cli cli/options cli/options/parser cli/commands)
target_link_libraries(perfsym_cli PUBLIC perfsym_output)
target_compile_definitions(perfsym_cli PUBLIC PERFSYM_VERSION="${PROJECT_VERSION}" PERFSYM_PYTHON="${Python3_EXECUTABLE}")

add_executable(perfsym_command cli/programs/perfsym.cpp)
add_executable(perfsym-perfparser cli/programs/perfsym_perfparser.cpp)
set_target_properties(perfsym_command PROPERTIES OUTPUT_NAME perfsym)
target_link_libraries(perfsym_command PRIVATE perfsym_cli)
target_link_libraries(perfsym-perfparser PRIVATE perfsym_cli)
