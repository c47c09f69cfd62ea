#include "tools/tune/jobs.hpp"

#include <cmath>
#include <fstream>
#include <limits>

#include "generator/support.hpp"

namespace nttforge {
namespace {

namespace fs = std::filesystem;

constexpr double compiler_bytes =
    400e6;  // a worker starts at about 150 MB, and grows with its kernel
constexpr double unlimited = std::numeric_limits<double>::infinity();

/// Of a file such as "200000 100000". A missing file, "max" and -1 all set no limit.
double number_in(const fs::path& file, int index = 0) {
  std::ifstream text(file);
  double number = 0;
  for (int i = 0; i <= index; ++i) text >> number;
  return text && number > 0 ? number : unlimited;
}

double cores_of(double quota, double period) { return quota == unlimited ? quota : quota / period; }

double available_bytes(const fs::path& root) {
  std::ifstream lines(root / "proc/meminfo");
  for (std::string word; lines >> word;) {
    if (double kibibytes = 0; word == "MemAvailable:" && lines >> kibibytes)
      return 1024 * kibibytes;
  }
  return unlimited;
}

/// The process's own group, and those above it. A container sees only the top one.
std::vector<fs::path> groups_of_process(const fs::path& root) {
  std::vector<fs::path> groups{root / "sys/fs/cgroup"};
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("0::/")) continue;
    for (const fs::path& name : fs::path(line.substr(4))) groups.push_back(groups.back() / name);
  }
  return groups;
}

}  // namespace

unsigned affordable_compilers(unsigned cores, const fs::path& root) {
  const fs::path first_version = root / "sys/fs/cgroup";
  double quota = cores_of(number_in(first_version / "cpu/cpu.cfs_quota_us"),
                          number_in(first_version / "cpu/cpu.cfs_period_us"));
  double bytes =
      std::min(available_bytes(root), number_in(first_version / "memory/memory.limit_in_bytes"));
  for (const fs::path& group : groups_of_process(root)) {
    quota =
        std::min(quota, cores_of(number_in(group / "cpu.max"), number_in(group / "cpu.max", 1)));
    bytes = std::min(bytes, number_in(group / "memory.max"));
  }
  // Half of the memory is left for the problem's own data.
  return unsigned(
      std::clamp(std::min(std::ceil(quota), bytes / 2 / compiler_bytes), 1.0, double(cores)));
}

}  // namespace nttforge
