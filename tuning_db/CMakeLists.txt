nttforge_embed(embedded_plans "${CMAKE_CURRENT_SOURCE_DIR}/shipped" "*.jsonl" embedded_source)

nttforge_library(nttforge_tuning_db ${embedded_source} plan_text.cpp tuning_db.cpp)
target_link_libraries(
  nttforge_tuning_db
  PUBLIC nttforge_generator
  PRIVATE SQLiteCpp)
