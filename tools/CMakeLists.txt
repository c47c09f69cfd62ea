nttforge_embed(embedded_suites "${CMAKE_CURRENT_SOURCE_DIR}/suites" "*.csv" embedded_source)

nttforge_library(
  nttforge_tools
  ${embedded_source}
  bench/bench.cpp
  bench/compare.cpp
  bench/files.cpp
  bench/method.cpp
  bench/thermometer.cpp
  check/edge_values.cpp
  check/gates.cpp
  check/timer.cpp
  check/workbench.cpp
  cli/commands.cpp
  cli/data_file.cpp
  cli/db.cpp
  cli/db_pack.cpp
  cli/devices.cpp
  cli/emit.cpp
  cli/explain.cpp
  cli/run.cpp
  cli/suite.cpp
  cli/text_input.cpp
  cli/tune.cpp
  cli/verify.cpp
  probe/probe.cpp
  tune/compile_pool.cpp
  tune/device_judge.cpp
  tune/isolated_judge.cpp
  tune/judge.cpp
  tune/kernel_store.cpp
  tune/search.cpp
  tune/tuner.cpp
  tune/worker.cpp)
target_link_libraries(nttforge_tools PUBLIC nttforge_runtime)
add_subdirectory(explain)
add_subdirectory(report)

add_executable(nttforge_cli cli/main.cpp)
nttforge_settings(nttforge_cli)
set_target_properties(nttforge_cli PROPERTIES OUTPUT_NAME nttforge)
target_link_libraries(nttforge_cli PRIVATE nttforge_tools CLI11::CLI11)

add_executable(nttforge_overhead overhead.cpp)
nttforge_settings(nttforge_overhead)
target_link_libraries(nttforge_overhead PRIVATE nttforge_tools)
