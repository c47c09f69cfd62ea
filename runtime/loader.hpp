// Finds a transform's stored schedules. It only reads, and a bad database costs just a warning.
#pragma once

#include "generator/lowering/pass.hpp"
#include "runtime/settings.hpp"
#include "tuning_db/record.hpp"

namespace nttforge {

constexpr auto spellings(Source) {
  return std::array{"measured", "estimated", "nearest", "heuristic", "forced"};
}

struct Choice {
  Schedule schedule;
  Source source = Source::forced;
  std::string reason{};
  std::optional<Record> record{};  ///< Of a stored schedule.
  bool demoted = false;  ///< Its native code gave a wrong result here, and is now portable.
};

/// The legal ones, best founded first. `model` is DeviceInfo::model, or empty without a device.
std::vector<Choice> stored_choices(const Transform& transform, const Target& target,
                                   const std::string& model, const Settings& settings);

Choice heuristic_choice(const Transform& transform, const Target& target);

}  // namespace nttforge
