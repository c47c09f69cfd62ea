nttforge_library(nttforge_tuning_db tuning_db.cpp)
target_link_libraries(
  nttforge_tuning_db
  PUBLIC nttforge_generator
  PRIVATE SQLiteCpp)
