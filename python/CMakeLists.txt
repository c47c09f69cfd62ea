# Built by `pip install .`. The module and the command each hold their own copy of the runtime.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS array_layout.cpp array_plan.cpp long_calls.cpp module.cpp)
nttforge_settings(_core)
target_link_libraries(_core PRIVATE nttforge_runtime)
target_link_options(_core PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# NVIDIA's and AMD's own wheels put their libraries in these folders.
set(vendor_folders nvidia/cu13/lib nvidia/cuda_nvrtc/lib _rocm_sdk_core/lib)
list(TRANSFORM vendor_folders PREPEND "$ORIGIN/../")
set_target_properties(_core nttforge_cli PROPERTIES INSTALL_RPATH "${vendor_folders}")
install(TARGETS _core nttforge_cli DESTINATION nttforge)
