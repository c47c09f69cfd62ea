// What the report draws. A study is one problem on one card, or in one architecture's cost model,
// so measured and estimated times never meet in it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tuning_db/plan_text.hpp"

namespace nttforge {

/// {"studies": [...], "skipped": N}. Each study has its winner as its first plan: the first that
/// `entries` names, else the fastest trial. `skipped` counts records that cannot be drawn.
nlohmann::json studies_of(const std::vector<Entry>& entries);

}  // namespace nttforge
