# Finds the libraries of the core, which are required, and those of the optional parts.

# scripts/install-packages unpacks there what conflicts with the system's packages.
if(EXISTS ${PROJECT_SOURCE_DIR}/build/packages/usr)
  list(PREPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/build/packages/usr)
endif()

# The versions are the oldest that will do.
find_package(PkgConfig REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)

# These have neither a CMake package nor a pkg-config file.
find_path(PERFSYM_DWARF_INCLUDE dwarf.h REQUIRED)
find_path(PERFSYM_PROTOZERO_INCLUDE protozero/pbf_writer.hpp REQUIRED)
find_path(PERFSYM_IBERTY_INCLUDE demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(PERFSYM_IBERTY_LIBRARY NAMES iberty_pic iberty REQUIRED)

add_library(perfsym_dependencies INTERFACE)

# perfsym_add_part(PART FOUND HEADERS)
function(perfsym_add_part part found)
  if(PERFSYM_${part} AND found)
    set(PERFSYM_WITH_${part} ON PARENT_SCOPE)
    target_include_directories(perfsym_dependencies SYSTEM INTERFACE ${ARGN})
  elseif(PERFSYM_${part} AND PERFSYM_PORTABLE)
    message(FATAL_ERROR "A library is missing for PERFSYM_${part}; scripts/install-packages parts installs them all")
  elseif(PERFSYM_${part})
    message(STATUS "PERFSYM_${part} is left out, since its library was not found")
  endif()
endfunction()

# A part whose library is loaded at run time, by the name that it has here. The portable command links `carried`.
macro(perfsym_add_loaded_part part module library carried)
  pkg_check_modules(PERFSYM_${part}_MODULE QUIET ${module})
  find_library(PERFSYM_${part}_LIBRARY lib${library}.so HINTS ${PERFSYM_${part}_MODULE_LIBDIR})
  perfsym_add_part(${part} "${PERFSYM_${part}_MODULE_FOUND}" ${PERFSYM_${part}_MODULE_INCLUDE_DIRS})
  if(PERFSYM_WITH_${part})
    execute_process(COMMAND ${CMAKE_READELF} -d ${PERFSYM_${part}_LIBRARY} OUTPUT_VARIABLE dynamic_section)
    string(REGEX MATCH "lib${library}[.]so[.0-9]*" PERFSYM_${part}_SONAME "${dynamic_section}")
    list(APPEND PERFSYM_CARRIED ${carried})
  endif()
endmacro()

perfsym_add_loaded_part(CORESIGHT libopencsd opencsd_c_api "opencsd_c_api;opencsd")
perfsym_add_loaded_part(TRACEPOINTS libtraceevent traceevent traceevent)
perfsym_add_loaded_part(ARCHIVES libarchive archive archive)
perfsym_add_loaded_part(SQLITE sqlite3 sqlite3 sqlite3)
perfsym_add_loaded_part(DEBUGINFOD libdebuginfod debuginfod "")

# Where several versions are installed side by side, the newest is taken.
file(GLOB llvm_folders ${CMAKE_SYSROOT}/usr/lib/llvm-*)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
find_path(PERFSYM_LLVM_INCLUDE llvm-c/Disassembler.h HINTS ${llvm_folders} PATH_SUFFIXES include)
perfsym_add_part(DISASSEMBLY "${PERFSYM_LLVM_INCLUDE}" ${PERFSYM_LLVM_INCLUDE})
if(EXISTS ${PERFSYM_LLVM_INCLUDE}/llvm/Demangle/ItaniumDemangle.h)
  # From LLVM 18 on.
  file(STRINGS ${PERFSYM_LLVM_INCLUDE}/llvm/Demangle/ItaniumDemangle.h llvm_demangler REGEX "parse.bool ParseParams = ")
endif()
string(LENGTH "${llvm_demangler}" has_llvm_demangler)
perfsym_add_part(CONCEPTS ${has_llvm_demangler} ${PERFSYM_LLVM_INCLUDE})

pkg_check_modules(PERFSYM_DW QUIET IMPORTED_TARGET libdw)
perfsym_add_part(DWFL "${PERFSYM_DW_FOUND}")

if(PERFSYM_PYTHON)
  # The system's Python is the one that an installed command can count on.
  if(NOT Python3_EXECUTABLE AND EXISTS /usr/bin/python3)
    set(Python3_EXECUTABLE /usr/bin/python3)
  endif()
  find_package(Python3 3.10 QUIET COMPONENTS Interpreter Development.Module)
  set(PERFSYM_PYTHON_PROGRAM ${Python3_EXECUTABLE})
  perfsym_add_part(PYTHON "${Python3_FOUND}")
endif()

if(PERFSYM_PORTABLE)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  foreach(library IN LISTS PERFSYM_CARRIED)
    find_library(PERFSYM_${library}_ARCHIVE ${library} REQUIRED)
    target_link_libraries(perfsym_dependencies INTERFACE ${PERFSYM_${library}_ARCHIVE})
  endforeach()
endif()
pkg_check_modules(PERFSYM_CORE REQUIRED IMPORTED_TARGET libelf libzstd libdeflate zlib liblzma)
pkg_check_modules(PERFSYM_RE2 REQUIRED IMPORTED_TARGET re2)
# Some versions ask for C++11.
set_property(TARGET PkgConfig::PERFSYM_RE2 PROPERTY INTERFACE_COMPILE_OPTIONS "")
target_include_directories(perfsym_dependencies SYSTEM INTERFACE
                           ${PERFSYM_DWARF_INCLUDE} ${PERFSYM_PROTOZERO_INCLUDE} ${PERFSYM_IBERTY_INCLUDE})
target_link_libraries(perfsym_dependencies INTERFACE PkgConfig::PERFSYM_CORE PkgConfig::PERFSYM_RE2 ${PERFSYM_IBERTY_LIBRARY} Boost::headers
                      $<IF:$<BOOL:${PERFSYM_PORTABLE}>,fmt::fmt-header-only,fmt::fmt> nlohmann_json::nlohmann_json
                      -pthread ${CMAKE_DL_LIBS})
if(PERFSYM_PORTABLE)
  # Otherwise each function that is flattened takes in all of fmt for each message, and GCC needs many minutes.
  target_compile_definitions(perfsym_dependencies INTERFACE "FMT_API=__attribute__((noinline))")
endif()

configure_file(cmake/build_config.h.in generated/build_config.h)
target_include_directories(perfsym_dependencies INTERFACE ${PROJECT_BINARY_DIR}/generated)
