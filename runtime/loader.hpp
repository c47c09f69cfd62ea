// Picks a transform's schedule. It only reads databases, and a bad one costs no more than a warning.
#pragma once

#include "generator/lowering/pass.hpp"
#include "runtime/settings.hpp"
#include "tuning_db/record.hpp"

namespace nttforge {

constexpr auto spellings(Source) { return std::array{"measured", "estimated", "nearest", "heuristic", "forced"}; }

struct Choice {
  Schedule schedule;
  Source source = Source::forced;
  std::string reason{};
};

/// `model` is DeviceInfo::model, or empty without a device. A `forced` text wins if there is one.
Choice choose_schedule(const Transform& transform, const Target& target, const std::string& model,
                       const Settings& settings, std::string_view forced);

}  // namespace nttforge
