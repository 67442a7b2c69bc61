cmake_minimum_required(VERSION 3.25)
project(perfsym VERSION 1.0.0 LANGUAGES C CXX
        DESCRIPTION "Exact stacks, source lines and instructions from Linux perf recordings")

include(GNUInstallDirs)
option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PERFSYM_WERROR "Treat compiler warnings as errors" OFF)
set(PERFSYM_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
add_subdirectory(src)
