#include "tools/report/studies.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "generator/axes.hpp"
#include "generator/search/cost_model.hpp"
#include "generator/search/floor.hpp"
#include "tools/common/staleness.hpp"
#include "tools/common/suite.hpp"

namespace nttforge {
namespace {

using nlohmann::json;

class Study {
 public:
  explicit Study(const Entry& entry)
      : target_(Target::named(entry.arch)),
        transform_(workload_of(entry.record.problem).transform) {}

  /// Throws InvalidInput for a schedule that this release cannot lower.
  void add(const Entry& entry) {
    const Record& record = entry.record;
    json indices = json::array();
    for (const Pass& pass : lower(transform_.shape, target_, Schedule::parse(record.schedule))) {
      // Most passes recur in many plans, so the page holds each once.
      const json facts = facts_of(pass, recorded_resources(record, indices.size()));
      const auto [known, is_new] = index_of_pass_.emplace(facts.dump(), passes_.size());
      if (is_new) passes_.push_back(facts);
      indices.push_back(known->second);
    }
    if (plans_.empty()) winner_ = record;
    plans_.push_back({{"ms", record.milliseconds},
                      {"noisy", record.is_noisy()},
                      {"trial", entry.is_trial},
                      {"passes", indices}});
  }

  bool is_empty() const { return plans_.empty(); }

  json to_json() const {
    Shape family = transform_.shape;
    family.log_n = 0;
    return {{"arch", target_.arch},
            {"device", winner_.device},
            {"measured", winner_.outcome == Outcome::measured},
            {"toolchain", winner_.toolchain},
            {"flags", winner_.problem},
            {"name", transform_.describe()},
            {"family", family.key()},
            {"logN", transform_.shape.log_n},
            {"count", transform_.count()},
            {"butterflies", butterflies_of(transform_)},
            {"logicalBytes", logical_bytes(transform_)},
            {"arithmeticMs", Floor::of(transform_, target_).arithmetic_ms},
            {"copyGBps", target_.gigabytes_per_second},
            {"passes", passes_},
            {"plans", plans_}};
  }

 private:
  json facts_of(const Pass& pass, const std::optional<Resources>& resources) const {
    const Estimate cost = estimate(transform_, target_, pass, resources);
    json settings;
    for (const Axis& axis : axes())
      settings[std::string(axis.name)] = axis.text(axis.of(pass.schedule));
    json busy;
    for (const Resource resource : values_of<Resource>())
      busy[name_of(resource)] = cost.busy_ms.at(std::size_t(resource));
    return {{"text", pass.schedule.to_string()},
            {"bits", pass.schedule.bits()},
            {"settings", settings},
            {"registers", resources ? json(resources->registers) : json()},
            {"scratch", resources ? resources->scratch_bytes : 0},
            {"lds", pass.lds_bytes},
            {"bytes", cost.bytes},
            {"resident", cost.resident_blocks},
            {"modelMs", cost.milliseconds},
            {"busyMs", busy}};
  }

  Target target_;
  Transform transform_;
  Record winner_;
  json passes_ = json::array();
  json plans_ = json::array();
  std::map<std::string, std::size_t> index_of_pass_;
};

/// Null if none of the entries can be drawn.
json study_of(std::vector<const Entry*> entries, std::size_t& skipped) {
  sort_by(entries, [](const Entry* entry) {
    return std::pair{entry->is_trial, entry->is_trial ? entry->record.milliseconds : 0};
  });
  std::optional<Study> study;
  for (const Entry* entry : entries) {
    const bool has_winner = study && !study->is_empty();
    if (has_winner && !entry->is_trial) continue;  // a shipped plan, behind the user's own
    try {
      if (!study) study.emplace(*entry);
      study->add(*entry);
    } catch (const InvalidInput&) {
      ++skipped;
    }
  }
  return study && !study->is_empty() ? study->to_json() : json();
}

}  // namespace

json studies_of(const std::vector<Entry>& entries) {
  using Key = std::tuple<std::string, Outcome, std::string, std::string>;
  std::map<Key, std::vector<const Entry*>> groups;
  std::size_t skipped = 0;
  for (const Entry& entry : entries) {
    const Record& record = entry.record;
    if (record.has_time() && std::isfinite(record.milliseconds) && record.milliseconds > 0) {
      groups[{entry.arch, record.outcome, record.device, record.problem}].push_back(&entry);
    } else {
      ++skipped;
    }
  }
  json studies = json::array();
  for (auto& [key, group] : groups) {
    // Times from another compiler or generator would pass for the effect of a setting.
    const Record* newest = nullptr;
    for (const Entry* entry : group) {
      if (entry->is_trial && (!newest || entry->record.date > newest->date))
        newest = &entry->record;
    }
    skipped += std::erase_if(group, [&](const Entry* entry) {
      return entry->is_trial && entry->record.toolchain != newest->toolchain;
    });
    json study = study_of(group, skipped);
    if (!study.is_null()) studies.push_back(std::move(study));
  }
  return {{"studies", std::move(studies)}, {"skipped", skipped}};
}

}  // namespace nttforge
