nttforge_embed(embedded_templates "${PROJECT_SOURCE_DIR}/templates" "*.j2" embedded_source)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
nttforge_library(nttforge_generator ${embedded_source} ${sources})
target_include_directories(nttforge_generator PUBLIC include "${PROJECT_SOURCE_DIR}")
target_link_libraries(
  nttforge_generator
  PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE pantor::inja)
