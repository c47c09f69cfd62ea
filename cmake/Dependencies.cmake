# Each library comes from the system if it is there, else from a pinned release.
include(FetchContent)
find_package(Threads REQUIRED)
set(BUILD_SHARED_LIBS OFF) # what is fetched goes inside libnttforge
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # lets the variables below set the libraries' options
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)

macro(nttforge_dependency name repository tag)
  FetchContent_Declare(
    ${name}
    GIT_REPOSITORY "https://github.com/${repository}.git"
    GIT_TAG ${tag}
    ${ARGN} FIND_PACKAGE_ARGS CONFIG)
  FetchContent_MakeAvailable(${name})
  string(TOLOWER ${name} lower_name)
  get_property(folders DIRECTORY PROPERTY SUBDIRECTORIES)
  if(folders AND "${${lower_name}_SOURCE_DIR}" IN_LIST folders) # keeps its files out of our installation
    set_property(DIRECTORY "${${lower_name}_SOURCE_DIR}" PROPERTY EXCLUDE_FROM_ALL ON)
  endif()
endmacro()

set(SQLITECPP_RUN_CPPLINT OFF)
set(SQLITECPP_RUN_CPPCHECK OFF)
set(INSTALL_GTEST OFF)

nttforge_dependency(fmt fmtlib/fmt 9.1.0)
nttforge_dependency(nlohmann_json nlohmann/json v3.11.2)
nttforge_dependency(CLI11 CLIUtils/CLI11 v2.1.2)
nttforge_dependency(SQLiteCpp SRombauts/SQLiteCpp 3.2.1 GIT_SUBMODULES "")

# Debian has no inja, and conda-forge does.
find_package(inja CONFIG QUIET)
find_program(NTTFORGE_CONDA NAMES micromamba mamba conda)
if(NOT inja_FOUND AND NTTFORGE_CONDA)
  message(STATUS "Installing inja from conda-forge into ${PROJECT_BINARY_DIR}/inja")
  execute_process(COMMAND "${NTTFORGE_CONDA}" create -y -q -p "${PROJECT_BINARY_DIR}/inja" --no-deps
                          --override-channels -c conda-forge inja=3.5.0 OUTPUT_QUIET)
  list(APPEND CMAKE_PREFIX_PATH "${PROJECT_BINARY_DIR}/inja")
endif()
# Only inja's headers are taken: its own build fails beside a fetched or imported nlohmann_json.
nttforge_dependency(inja pantor/inja v3.5.0 SOURCE_SUBDIR include)
if(NOT TARGET pantor::inja)
  add_library(pantor::inja INTERFACE IMPORTED)
  target_include_directories(pantor::inja INTERFACE "${inja_SOURCE_DIR}/include")
endif()

# xxHash is used as a header alone, and Debian gives it no CMake package.
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
  nttforge_dependency(xxhash_source Cyan4973/xxHash v0.8.2)
  set(XXHASH_INCLUDE_DIR "${xxhash_source_SOURCE_DIR}")
endif()

if(NTTFORGE_TESTS)
  nttforge_dependency(GTest google/googletest release-1.12.1)
endif()
