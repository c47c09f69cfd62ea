// Finds a transform's stored schedules. It only reads, and a bad database costs just a warning.
#pragma once

#include "generator/lowering/pass.hpp"
#include "runtime/code_cache.hpp"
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

/// The winners for one shape, and for the plainer one whose schedules serve it until it has its
/// own.
class StoredPlans {
 public:
  /// `model` is DeviceInfo::model, or empty without a device.
  StoredPlans(const Shape& shape, const Target& target, std::string model,
              const Settings& settings);

  /// The legal ones for a transform of that shape, best founded first. `warn` hears of the others.
  std::vector<Choice> choices(const Transform& transform,
                              const std::function<void(const std::string&)>& warn = {}) const;

 private:
  struct Stored {
    Record record;
    bool shipped;
    std::string origin;
  };

  void load(const std::string& key, const Settings& settings);
  std::vector<Stored> ranked(const Transform& transform, const std::string& key) const;

  const Target& target_;
  std::string model_;
  std::vector<Stored> winners_;
};

/// Searches once in a process and, given a cache, once on a machine.
Choice heuristic_choice(const Transform& transform, const Target& target,
                        CodeCache* cache = nullptr);

}  // namespace nttforge
