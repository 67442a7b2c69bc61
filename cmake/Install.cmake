include(CMakePackageConfigHelpers)

install(TARGETS perfsym_command perfsym-perfparser)
install(TARGETS perfsym EXPORT perfsym)
install(DIRECTORY include/perfsym TYPE INCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(EXPORT perfsym NAMESPACE perfsym:: FILE perfsymConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/perfsym)
write_basic_package_version_file(perfsymConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/perfsymConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/perfsym)

# The paths are relative to the .pc file, since `cmake --install --prefix` chooses the prefix later.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(perfsym_install_pkg_config name requires)
  file(CONFIGURE OUTPUT ${name}.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@headers@

Name: @name@
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Requires: @requires@
Libs: -L${libdir} -l@name@
Cflags: -I${includedir}
]])
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
perfsym_install_pkg_config(perfsym "")
if(PERFSYM_WITH_DWFL)
  install(TARGETS perfsym-dwfl EXPORT perfsym)
  perfsym_install_pkg_config(perfsym-dwfl "perfsym libdw")
endif()

if(NOT CMAKE_CROSSCOMPILING AND NOT PERFSYM_SANITIZE)
  add_custom_command(OUTPUT perfsym.1 perfsym.bash DEPENDS perfsym_command
                     COMMAND perfsym_command help --format man -o perfsym.1
                     COMMAND perfsym_command help --format bash -o perfsym.bash)
  add_custom_target(perfsym_manual ALL DEPENDS perfsym.1 perfsym.bash)
  install(FILES ${PROJECT_BINARY_DIR}/perfsym.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/perfsym.bash RENAME perfsym
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The perfsym project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
foreach(part IN ITEMS CORESIGHT TRACEPOINTS ARCHIVES SQLITE DEBUGINFOD)
  if(PERFSYM_WITH_${part})
    list(APPEND CPACK_PERFSYM_LOADED ${PERFSYM_${part}_LIBRARY})
  endif()
endforeach()
if(PERFSYM_WITH_DISASSEMBLY)
  file(GLOB CPACK_PERFSYM_LLVM ${PERFSYM_LLVM_INCLUDE}/../lib/libLLVM.so)
endif()
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/LoadedPackages.cmake)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdw-dev")
include(CPack)
