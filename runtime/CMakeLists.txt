nttforge_library(
  nttforge
  calibration.cpp
  chain.cpp
  code_cache.cpp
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
  devices/gpu_device.cpp
  devices/hip_device.cpp
  devices/host_device.cpp
  digest.cpp
  engine.cpp
  loaded_plan.cpp
  loader.cpp
  queue.cpp
  settings.cpp
  spot_check.cpp
  system/files.cpp
  system/process.cpp
  system/shared_library.cpp
  tables.cpp)
add_library(nttforge::nttforge ALIAS nttforge)
target_compile_features(nttforge PUBLIC cxx_std_20)
target_include_directories(nttforge PUBLIC include)
target_include_directories(nttforge SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(nttforge PUBLIC nttforge_tuning_db ${CMAKE_DL_LIBS})

# A sanitized kernel needs the sanitizer runtime of the compiler that built its host.
if(NTTFORGE_SANITIZE)
  set(host_compiler "${CMAKE_CXX_COMPILER}")
  set(host_flags "-O0 -fsanitize=address,undefined -fno-sanitize-recover=all")
else()
  set(host_compiler c++)
  set(host_flags -O1)
endif()
target_compile_definitions(
  nttforge PUBLIC NTTFORGE_VERSION="${PROJECT_VERSION}"
  PRIVATE NTTFORGE_DEPS="${NTTFORGE_DEPS}" NTTFORGE_HOST_COMPILER="${host_compiler}"
                   NTTFORGE_HOST_FLAGS="${host_flags}")
