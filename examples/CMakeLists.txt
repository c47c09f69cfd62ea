# Also a project of its own: cmake -S examples -B build -DCMAKE_PREFIX_PATH=/where/it/is/installed
cmake_minimum_required(VERSION 3.25)
project(nttforge_examples LANGUAGES C CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(nttforge REQUIRED)
  enable_testing()
endif()

function(add_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE nttforge::nttforge ${ARGN})
  add_test(NAME Examples.${name} COMMAND ${name})
  set_tests_properties(Examples.${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
                                                   "NTTFORGE_CACHE=${CMAKE_BINARY_DIR}/test-cache")
endfunction()

add_example(stark_lde stark_lde.cpp)
add_example(rns_product rns_product.cpp)
add_example(round_trip round_trip.c)

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_example(cuda_graph cuda_graph.c CUDA::cudart_static)
endif()
