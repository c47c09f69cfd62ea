cmake_minimum_required(VERSION 3.25)
project(
  nttforge
  VERSION 0.3.0
  DESCRIPTION "A code-generating autotuner for number-theoretic transforms on GPUs"
  LANGUAGES C CXX)

option(NTTFORGE_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(NTTFORGE_SANITIZE "Build with ASan and UBSan, and compile host kernels with them" OFF)
option(NTTFORGE_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
set(NTTFORGE_DEPS
    "${PROJECT_SOURCE_DIR}/.deps"
    CACHE PATH "Where scripts/setup.sh puts what the system lacks")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE
      Release
      CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/libexec")
file(CREATE_LINK "${NTTFORGE_DEPS}" "${PROJECT_BINARY_DIR}/libexec/nttforge" SYMBOLIC)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(generator)
add_subdirectory(tuning_db)
add_subdirectory(runtime)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tools)
else()
  add_subdirectory(tools EXCLUDE_FROM_ALL) # the target nttforge_cli is there for the asking
endif()
if(SKBUILD)
  add_subdirectory(python)
else()
  include(cmake/Install.cmake)
endif()
if(NTTFORGE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
