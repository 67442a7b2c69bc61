set(package ${PROJECT_BINARY_DIR}/lib/perfsym/python/perfsym)
Python3_add_library(perfsym_python MODULE)
target_compile_definitions(perfsym_python PRIVATE Py_LIMITED_API=0x030A0000)
perfsym_add_unit(perfsym_python native)
target_link_libraries(perfsym_python PRIVATE perfsym_interface)
# The wheel carries the libraries of the core. An old-style path also serves what those need in turn.
target_link_options(perfsym_python PRIVATE LINKER:--exclude-libs,ALL,-Bsymbolic,--disable-new-dtags)
set_target_properties(perfsym_python PROPERTIES OUTPUT_NAME _native.abi3 LIBRARY_OUTPUT_DIRECTORY ${package}
                                                BUILD_RPATH "$ORIGIN/libraries")

file(GLOB sources CONFIGURE_DEPENDS perfsym/*.py perfsym/*.pyi perfsym/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  configure_file(${source} ${package}/${name} COPYONLY)
endforeach()

# `perfsym script -s` looks for the module here, next to its own folder.
install(TARGETS perfsym_python DESTINATION lib/perfsym/python/perfsym)
install(FILES ${sources} DESTINATION lib/perfsym/python/perfsym)
