nttforge_embed(embedded_templates "${PROJECT_SOURCE_DIR}/templates" "*.j2" embedded_source)

nttforge_library(
  nttforge_generator
  ${embedded_source}
  arithmetic/arithmetic.cpp
  arithmetic/goldilocks.cpp
  arithmetic/lazy.cpp
  code/access_text.cpp
  code/index_text.cpp
  code/kernel.cpp
  code/pass_kernel.cpp
  code/stage_text.cpp
  code/templates.cpp
  leftovers.cpp
  lowering/lds_layout.cpp
  lowering/pass.cpp
  lowering/route.cpp
  lowering/sweeps.cpp
  lowering/table_seeds.cpp
  lowering/tile.cpp
  lowering/twists.cpp
  math/integer.cpp
  math/prime_field.cpp
  math/primes.cpp
  problem/conventions.cpp
  problem/fields.cpp
  problem/flags.cpp
  problem/input_range.cpp
  problem/transform.cpp
  reference/direct.cpp
  reference/operands.cpp
  reference/radix2.cpp
  reference/words.cpp
  schedule.cpp
  search/cost_model.cpp
  search/floor.cpp
  search/prices.cpp
  search/queueing.cpp
  search/restriction.cpp
  search/space.cpp
  search/splits.cpp
  search/traffic.cpp
  search/usual_passes.cpp
  search/work.cpp
  support.cpp
  target.cpp)
target_include_directories(nttforge_generator PUBLIC include "${PROJECT_SOURCE_DIR}")
target_link_libraries(
  nttforge_generator
  PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE pantor::inja)
