// Records as text: one JSON object a line, sorted. docs/database.md describes the format.
#pragma once

#include <map>

#include "tuning_db/record.hpp"

namespace nttforge {

struct Entry {
  std::string arch;
  bool is_trial = false;
  Record record;

  auto operator<=>(const Entry&) const = default;
};

std::string plan_text(std::vector<Entry> entries);

/// Throws InvalidInput, with the line, for text that `plan_text` could not have written.
std::vector<Entry> parse_plan_text(std::string_view text);

/// The winners that come with nttforge. An empty `shape` selects all.
std::vector<Record> shipped_winners(std::string_view arch, std::string_view shape = {});

/// The files of tuning_db/shipped. The build writes this function.
const std::map<std::string, std::string_view>& embedded_plans();

}  // namespace nttforge
