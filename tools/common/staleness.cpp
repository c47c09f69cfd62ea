#include "tools/common/staleness.hpp"

#include <nlohmann/json.hpp>

#include "runtime/digest.hpp"
#include "tools/common/suite.hpp"

namespace nttforge {
namespace {

constexpr std::size_t mark_index = 3;

/// A toolchain without its first part, which names the generator.
std::string_view tools_of(std::string_view toolchain) {
  return toolchain.substr(toolchain.find(';') + 1);
}

}  // namespace

std::string source_mark(const Kernel& kernel) { return digest(kernel.source).substr(0, 12); }

std::optional<Resources> recorded_resources(const Record& record, std::size_t pass) {
  try {
    const nlohmann::json kernel = nlohmann::json::parse(record.kernels).at(pass);
    return Resources{kernel.at(0).get<unsigned>(), kernel.at(2).get<unsigned>()};
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

bool Staleness::has_other_tools(const Record& record) const {
  const std::string_view then = tools_of(record.toolchain);
  const std::string_view now = tools_of(toolchain_);
  return !then.starts_with(now) && !now.starts_with(then);
}

bool Staleness::is_stale(const Record& record) {
  if (has_other_tools(record)) return true;
  try {
    const nlohmann::json kernels = nlohmann::json::parse(record.kernels);
    const Shape shape = workload_of(record.problem).transform.shape;
    const Schedule schedule = Schedule::parse(record.schedule);
    lower(shape, target_, schedule);
    unsigned start = 0;
    for (std::size_t i = 0; const PassSchedule& pass : schedule.passes) {
      std::string& mark = marks_[{record.problem, start, pass}];
      if (mark.empty())
        mark = source_mark(pass_kernel(shape, target_, Pass::of(shape, target_, pass, start)));
      if (kernels.at(i++).at(mark_index) != mark) return true;
      start += pass.bits();
    }
    return false;
  } catch (const nlohmann::json::exception&) {
    return true;  // it does not say what was timed
  } catch (const InvalidInput&) {
    return true;
  }
}

}  // namespace nttforge
