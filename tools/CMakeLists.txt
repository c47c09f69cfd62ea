nttforge_embed(embedded_suites "${CMAKE_CURRENT_SOURCE_DIR}/suites" "*.csv" embedded_source)
nttforge_embed(embedded_page "${CMAKE_CURRENT_SOURCE_DIR}/report/page" "*.*" page_source)

nttforge_library(
  nttforge_tools
  ${embedded_source}
  ${page_source}
  bench/bench.cpp
  bench/compare.cpp
  bench/files.cpp
  bench/method.cpp
  bench/thermometer.cpp
  check/edge_values.cpp
  check/gates.cpp
  check/timer.cpp
  check/workbench.cpp
  cli/data_file.cpp
  cli/devices.cpp
  cli/emit.cpp
  cli/run.cpp
  cli/signals.cpp
  cli/verify.cpp
  common/console.cpp
  common/csv.cpp
  common/request.cpp
  common/staleness.cpp
  common/suite.cpp
  db/db.cpp
  db/entry_checker.cpp
  db/folder.cpp
  db/pack.cpp
  db/prune.cpp
  explain/description.cpp
  explain/explain.cpp
  explain/launch_totals.cpp
  explain/profiler.cpp
  explain/text.cpp
  probe/probe.cpp
  report/report.cpp
  report/studies.cpp
  tune/compile_pool.cpp
  tune/device_judge.cpp
  tune/every_pass.cpp
  tune/isolated_judge.cpp
  tune/jobs.cpp
  tune/judge.cpp
  tune/kernel_store.cpp
  tune/progress.cpp
  tune/search.cpp
  tune/tune.cpp
  tune/tuner.cpp
  tune/worker.cpp)
target_link_libraries(nttforge_tools PUBLIC nttforge_runtime)

add_executable(nttforge_cli cli/main.cpp)
nttforge_settings(nttforge_cli)
set_target_properties(nttforge_cli PROPERTIES OUTPUT_NAME nttforge)
target_link_libraries(nttforge_cli PRIVATE nttforge_tools CLI11::CLI11)

foreach(program library_times overhead predict)
  add_executable(nttforge_${program} ${program}.cpp)
  nttforge_settings(nttforge_${program})
  target_link_libraries(nttforge_${program} PRIVATE nttforge_tools)
endforeach()
