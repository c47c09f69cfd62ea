nttforge_library(
  nttforge_runtime
  c_api/c_api.cpp
  c_api/descriptors.cpp
  calibration.cpp
  call_check.cpp
  call_sizes.cpp
  code_cache.cpp
  compilers/amd_scan.cpp
  compilers/comgr.cpp
  compilers/compiler.cpp
  compilers/elf.cpp
  compilers/hiprtc.cpp
  compilers/host_compiler.cpp
  compilers/nvrtc.cpp
  compilers/rtc.cpp
  compilers/sass.cpp
  context.cpp
  devices/cuda_device.cpp
  devices/device.cpp
  devices/discovery.cpp
  devices/gpu_device.cpp
  devices/gpu_driver.cpp
  devices/graph_holdings.cpp
  devices/hip_device.cpp
  devices/host_device.cpp
  digest.cpp
  engine.cpp
  graph_scratch.cpp
  host_data/host_call.cpp
  host_data/pipeline.cpp
  host_data/staging.cpp
  launcher.cpp
  loaded_plan.cpp
  loader.cpp
  pending_work.cpp
  queue.cpp
  settings.cpp
  spot_check.cpp
  system/files.cpp
  system/output_file.cpp
  system/process.cpp
  system/shared_library.cpp
  tables.cpp
  two_legs.cpp
  workspace.cpp)
target_include_directories(nttforge_runtime PUBLIC include)
target_include_directories(nttforge_runtime SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(nttforge_runtime PUBLIC nttforge_tuning_db ${CMAKE_DL_LIBS})
# The cache tells builds apart by it.
target_link_options(nttforge_runtime INTERFACE LINKER:--build-id)

# A sanitized kernel needs the sanitizer runtime of the compiler that built its host.
if(NTTFORGE_SANITIZE)
  set(host_compiler "${CMAKE_CXX_COMPILER}")
  set(host_flags "-O0 -fsanitize=address,undefined -fno-sanitize-recover=all")
else()
  set(host_compiler c++)
  set(host_flags -O1)
endif()
target_compile_definitions(
  nttforge_runtime
  PUBLIC NTTFORGE_VERSION="${PROJECT_VERSION}"
  PRIVATE NTTFORGE_HOST_COMPILER="${host_compiler}" NTTFORGE_HOST_FLAGS="${host_flags}")

# What users link: the same objects, with everything but the public interface hidden.
add_library(nttforge SHARED $<TARGET_OBJECTS:nttforge_runtime>)
add_library(nttforge::nttforge ALIAS nttforge)
nttforge_settings(nttforge)
target_link_libraries(nttforge PRIVATE nttforge_tuning_db ${CMAKE_DL_LIBS})
configure_file(exports.map.in exports.map @ONLY)
target_link_options(nttforge PRIVATE LINKER:--build-id "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")
target_compile_features(nttforge INTERFACE cxx_std_17)
file(GLOB headers include/nttforge/* ../generator/include/nttforge/*)
target_sources(nttforge INTERFACE FILE_SET HEADERS BASE_DIRS include ../generator/include FILES ${headers})
set_target_properties(
  nttforge
  PROPERTIES VERSION ${PROJECT_VERSION}
             SOVERSION ${PROJECT_VERSION_MAJOR}
             LINKER_LANGUAGE CXX
             LINK_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/exports.map")
