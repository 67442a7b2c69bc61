add_library(perfsym_engine OBJECT)
perfsym_add_folders(perfsym_engine base recording image address_space machine unwind symbols symbols/dwarf trace archive profile)
target_include_directories(perfsym_engine PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(perfsym_engine PUBLIC ${PERFSYM_LIBRARIES})
