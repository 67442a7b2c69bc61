find_package(GTest QUIET)
find_program(PERFSYM_TEST_PYTHON python3 HINTS /usr/bin)
if(NOT GTest_FOUND OR NOT PERFSYM_TEST_PYTHON OR NOT PERFSYM_WITH_DWFL)
  message(STATUS "The tests are left out: they need GoogleTest, Python and the libdwfl bridge")
  return()
endif()

# Files whose layout the unit tests know.
function(perfsym_add_fixture name script)
  add_custom_command(OUTPUT ${name} DEPENDS unit/fixtures/${name}.s unit/fixtures/${script}
                     COMMAND ${CMAKE_C_COMPILER} -nostdlib -shared -Wl,--build-id=0x00c0ffee00c0ffee,-z,max-page-size=4096,--hash-style=gnu
                             -T ${CMAKE_CURRENT_SOURCE_DIR}/unit/fixtures/${script}
                             ${CMAKE_CURRENT_SOURCE_DIR}/unit/fixtures/${name}.s -o ${name})
endfunction()
foreach(name IN ITEMS large shared_page text_at_offset)
  perfsym_add_fixture(${name} ${name}.ld)
endforeach()

add_executable(perfsym_unit_tests)
perfsym_add_unit(perfsym_unit_tests unit)
add_custom_target(perfsym_fixtures DEPENDS large shared_page text_at_offset)
add_dependencies(perfsym_unit_tests perfsym_fixtures)
target_compile_definitions(perfsym_unit_tests PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(perfsym_unit_tests PRIVATE perfsym_engine perfsym::dwfl GTest::gtest_main)
gtest_discover_tests(perfsym_unit_tests DISCOVERY_MODE PRE_TEST)

# Without libFuzzer the targets are still compiled, so that they cannot rot.
if(PERFSYM_SANITIZE MATCHES fuzzer)
  add_executable(perfsym_fuzz)
  target_link_options(perfsym_fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(perfsym_fuzz OBJECT)
endif()
perfsym_add_unit(perfsym_fuzz fuzz)
target_link_libraries(perfsym_fuzz PRIVATE perfsym_interface)

# Other tests build these with many compilers. This target only puts them before the linter.
add_library(perfsym_test_programs OBJECT EXCLUDE_FROM_ALL programs/chain.c programs/work.cpp programs/system_calls.c
            programs/signals.c programs/own_code.c programs/snapshot.c programs/contention.c programs/habits.c programs/without_events.c
            ../src/runtimes/jvm/agent.c ../demo/tracer.cpp ../bench/inlined.cpp ../bench/ping_pong.c)

if(CMAKE_CROSSCOMPILING)
  file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/emulated-perfsym
       CONTENT "#!/bin/sh\nexec ${CMAKE_CROSSCOMPILING_EMULATOR} '$<TARGET_FILE:perfsym_command>' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()

file(GLOB modules CONFIGURE_DEPENDS test_*.py clients/test_*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  add_test(NAME ${name} COMMAND ${PERFSYM_TEST_PYTHON} -B -m pytest -q ${module} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PERFSYM_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 1800)
  # pytest ends so when a whole file skips itself.
  if(NOT PERFSYM_WITH_PYTHON)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 5)
  endif()
  if(module MATCHES /clients/)
    set_tests_properties(${name} PROPERTIES LABELS clients)
  endif()
endforeach()
