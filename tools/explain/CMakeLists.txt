target_sources(nttforge_tools PRIVATE description.cpp launch_totals.cpp profiler.cpp text.cpp)
