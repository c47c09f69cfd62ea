#pragma once

#include "generator/problem/flags.hpp"

namespace nttforge {

struct Workload {
  std::string name;
  Transform transform;
  std::string flags;        ///< For this one size.
  bool calls_vary = false;  ///< In a library. A command knows its call, so `transform` says no.
};

/// An empty `name` is made up from the problem.
std::vector<Workload> workloads_from(const FlagValues& flags, const std::string& name = {});

/// The problem that a record's flags describe.
Workload workload_of(std::string_view flags);

/// A built-in suite, or a CSV file with the columns `name` and `flags`.
std::vector<Workload> load_suite(const std::string& name_or_path);

/// The files of tools/suites. The build writes this function.
const std::map<std::string, std::string_view>& embedded_suites();

}  // namespace nttforge
