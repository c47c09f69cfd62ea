include(GoogleTest)

function(has_jinja2 result python)
  execute_process(COMMAND "${python}" -c "import jinja2" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(NTTFORGE_PYTHON python3 HINTS /usr/bin VALIDATOR has_jinja2)
find_library(NTL_LIBRARY ntl)

add_executable(
  nttforge_tests
  api_test.cpp
  arithmetic_test.cpp
  cli_test.cpp
  codegen_test.cpp
  lowering_test.cpp
  ntl_test.cpp
  problem_test.cpp
  property_test.cpp
  support/draws.cpp
  support/fixtures.cpp
  transform_test.cpp)
nttforge_settings(nttforge_tests)
# Tests spend their time in the libraries, and take a third as long to compile unoptimised.
target_compile_options(nttforge_tests PRIVATE -O0 -Wno-dangling-else)
target_compile_definitions(
  nttforge_tests PRIVATE NTTFORGE_SOURCE="${PROJECT_SOURCE_DIR}" NTTFORGE_PYTHON="${NTTFORGE_PYTHON}"
                         NTTFORGE_HAS_NTL=$<BOOL:${NTL_LIBRARY}>)
target_link_libraries(nttforge_tests PRIVATE nttforge_tools GTest::gmock GTest::gtest_main
                                             $<$<BOOL:${NTL_LIBRARY}>:${NTL_LIBRARY}>)
add_dependencies(nttforge_tests nttforge_cli)
gtest_discover_tests(nttforge_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)
