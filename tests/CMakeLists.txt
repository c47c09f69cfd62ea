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
  amd_code_test.cpp
  amd_model_test.cpp
  api_test.cpp
  arithmetic_test.cpp
  bench_test.cpp
  c_api_test.cpp
  calls_test.cpp
  cli_test.cpp
  codegen_test.cpp
  database_test.cpp
  discovery_test.cpp
  explain_test.cpp
  host_data_test.cpp
  loader_test.cpp
  lowering_test.cpp
  ntl_test.cpp
  output_test.cpp
  overlap_test.cpp
  peers_test.cpp
  problem_test.cpp
  property_test.cpp
  report_test.cpp
  search_test.cpp
  support/draws.cpp
  support/fixtures.cpp
  support/stand_in_device.cpp
  templates_test.cpp
  transform_test.cpp
  tuner_test.cpp
  two_legs_test.cpp)
nttforge_settings(nttforge_tests)
# Tests spend their time in the libraries, and take a third as long to compile unoptimised.
target_compile_options(nttforge_tests PRIVATE -O0 -Wno-dangling-else)
target_compile_definitions(
  nttforge_tests PRIVATE NTTFORGE_SOURCE="${PROJECT_SOURCE_DIR}" NTTFORGE_PYTHON="${NTTFORGE_PYTHON}"
                         NTTFORGE_TEST_COMPILER="${CMAKE_CXX_COMPILER}"
                         NTTFORGE_HAS_NTL=$<BOOL:${NTL_LIBRARY}>)
target_link_libraries(nttforge_tests PRIVATE nttforge_tools SQLiteCpp GTest::gmock GTest::gtest_main
                                             $<$<BOOL:${NTL_LIBRARY}>:${NTL_LIBRARY}>)
add_dependencies(nttforge_tests nttforge_cli)
gtest_discover_tests(nttforge_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)

add_executable(nttforge_stress stress.cpp)
nttforge_settings(nttforge_stress)
target_link_libraries(nttforge_stress PRIVATE nttforge_generator nttforge::nttforge ${CMAKE_DL_LIBS})
add_test(NAME Stress.OverlappingWorkOnSixteenThreads COMMAND nttforge_stress)
set_tests_properties(
  Stress.OverlappingWorkOnSixteenThreads PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON ENVIRONMENT
                                                    "NTTFORGE_CACHE=${CMAKE_BINARY_DIR}/test-cache")

add_test(NAME Installation.ServesItsUsersWhereverItIsMoved
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh" "${PROJECT_BINARY_DIR}"
                 "$<$<BOOL:${NTTFORGE_SANITIZE}>:-fsanitize=address,undefined>")

if(NTTFORGE_FUZZ)
  foreach(parser schedule import)
    add_executable(fuzz_${parser} fuzz/${parser}.cpp)
    nttforge_settings(fuzz_${parser})
    target_link_libraries(fuzz_${parser} PRIVATE nttforge_tools -fsanitize=fuzzer)
  endforeach()
endif()

# add_fake(NAME FOLDER VERSION SOURCE) builds a stand-in for a vendor's library under fakes/.
function(add_fake name folder version source)
  add_library(fake_${name}${version} SHARED ${source})
  set_target_properties(fake_${name}${version} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                                                          LIBRARY_OUTPUT_DIRECTORY fakes/${folder})
  target_compile_definitions(fake_${name}${version} PRIVATE MAJOR=${version})
  add_dependencies(nttforge_tests fake_${name}${version})
endfunction()
add_fake(amdhip64 rocm6/lib 6 support/fake_hip.cpp)
add_fake(amdhip64 rocm7/lib 7 support/fake_hip.cpp)
add_fake(nvrtc cuda12/lib64 12 support/fake_nvrtc.cpp)
add_fake(nvrtc cuda13/lib64 13 support/fake_nvrtc.cpp)
target_compile_definitions(nttforge_tests PRIVATE NTTFORGE_FAKES="${CMAKE_CURRENT_BINARY_DIR}/fakes")
