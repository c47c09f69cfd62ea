#include "tools/explain/description.hpp"

namespace nttforge {
namespace {

using nlohmann::ordered_json;

/// Labels and their texts. Every plan, and every pass, has the same labels in the same order.
using TextRows = std::vector<std::pair<std::string, std::string>>;

constexpr std::size_t side_by_side_width = 54;

std::string text_at(const ordered_json& object, const char* key) { return object.at(key); }
u64 count_at(const ordered_json& object, const char* key) { return object.at(key); }
double number_at(const ordered_json& object, const char* key) { return object.at(key); }
std::string size_at(const ordered_json& object, const char* key) {
  return size_text(object.at(key));
}

std::string tile_text(const ordered_json& legs) {
  std::vector<std::string> parts;
  for (const ordered_json& leg : legs) {
    parts.push_back(formatted("{} points x {} in radices {}", count_at(leg, "points"),
                              count_at(leg, "columns"),
                              fmt::join(leg.at("radices").get<std::vector<u64>>(), ",")));
  }
  return formatted("{}", fmt::join(parts, ", then "));
}

std::string code_text(const ordered_json& kernel) {
  if (!kernel.contains("instructions")) return "";
  const ordered_json& counts = kernel.at("instructions");
  std::vector<std::string> mix;
  for (const char* kind : spellings(InstructionKind{})) {
    if (counts.contains(kind)) mix.push_back(formatted("{} {}", count_at(counts, kind), kind));
  }
  return formatted("{} instructions a wave{}{}", count_at(counts, "total"), mix.empty() ? "" : ": ",
                   fmt::join(mix, ", "));
}

std::string lds_text(const ordered_json& kernel) {
  if (count_at(kernel, "exchanges") == 0) return "not used";
  const u64 degree = count_at(kernel, "bank_conflicts");
  return formatted("{}, {}, {} exchange{}; predicted bank conflicts: {}",
                   size_at(kernel, "lds_bytes"), text_at(kernel, "lds_layout"),
                   count_at(kernel, "exchanges"), count_at(kernel, "exchanges") == 1 ? "" : "s",
                   degree == 1 ? "none" : formatted("up to {}-way", degree));
}

std::string totals_text(const ordered_json& kernel) {
  const ordered_json& totals = kernel.at("per_launch");
  const u64 launches = count_at(kernel, "launches");
  return formatted("{} of DRAM traffic, {}{} LDS wavefronts ({} from conflicts){}",
                   size_at(totals, "dram_bytes"),
                   totals.contains("wave_instructions")
                       ? formatted("{} instructions, ", count_at(totals, "wave_instructions"))
                       : "",
                   count_at(totals, "lds_wavefronts"), count_at(totals, "lds_conflicts"),
                   launches == 1 ? "" : formatted(" in each of {} launches", launches));
}

TextRows pass_rows(const ordered_json& kernel) {
  const auto number = [&](const char* key) { return number_at(kernel, key); };
  return {
      {"kernel", text_at(kernel, "name")},
      {"schedule", text_at(kernel, "schedule")},
      {"tile", tile_text(kernel.at("legs"))},
      {"launch", formatted("{} blocks of {} threads, {} at a time on each unit ({:.0f}% occupancy)",
                           count_at(kernel, "blocks"), count_at(kernel, "threads"),
                           count_at(kernel, "resident_blocks"), 100 * number("occupancy"))},
      {"registers",
       formatted("{}, {}", count_at(kernel, "registers"),
                 count_at(kernel, "scratch_bytes") == 0
                     ? "no spills"
                     : "spilling to " + size_at(kernel, "scratch_bytes") + " of scratch")},
      {"LDS", lds_text(kernel)},
      {"code", code_text(kernel)},
      {"issue", kernel.contains("cycles_per_element")
                    ? formatted("{:.0f} cycles of vector instructions for each element",
                                number("cycles_per_element"))
                    : ""},
      {"memory", formatted("{} of data, {} of tables", size_at(kernel, "data_bytes"),
                           size_at(kernel, "table_bytes"))},
      {"predicted", totals_text(kernel)},
      {"estimate",
       formatted(
           "{:.3g} ms, bound by {} (memory {:.3g}, cache {:.3g}, arithmetic {:.3g}, lds {:.3g})",
           number("estimated_ms"), text_at(kernel, "bound"), number("estimated_memory_ms"),
           number("estimated_cache_ms"), number("estimated_arithmetic_ms"),
           number("estimated_lds_ms"))}};
}

TextRows plan_rows(const ordered_json& plan) {
  return {{"schedule", text_at(plan, "schedule")},
          {"source", formatted("{} ({})", text_at(plan, "source"), text_at(plan, "reason"))},
          {"workspace", formatted("{} out of place, {} in place", size_at(plan, "workspace_bytes"),
                                  plan["in_place_workspace_bytes"].is_null()
                                      ? "and it cannot work"
                                      : size_at(plan, "in_place_workspace_bytes"))},
          {"estimate", formatted("{:.3g} ms", number_at(plan, "estimated_ms"))}};
}

/// Removes and returns the words that fit in `width`, or one word that does not.
std::string_view take_line(std::string_view& text, std::size_t width) {
  const std::size_t space = text.size() <= width ? text.size() : text.rfind(' ', width);
  const std::string_view line =
      text.substr(0, space == std::string_view::npos ? text.find(' ') : space);
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

/// Either side may have no rows.
std::string columns_text(const TextRows& left, const TextRows& right, std::size_t width) {
  std::string text;
  for (std::size_t i = 0; i < std::max(left.size(), right.size()); ++i) {
    std::string_view label = (left.empty() ? right : left)[i].first;
    std::string_view first = left.empty() ? std::string_view() : left[i].second;
    std::string_view second = right.empty() ? std::string_view() : right[i].second;
    for (; !first.empty() || !second.empty(); label = "") {
      text += formatted("\n{:<11}{:<{}}  {}", label, take_line(first, width), side_by_side_width,
                        take_line(second, width));
      text.erase(text.find_last_not_of(' ') + 1);
    }
  }
  return text;
}

std::string commands_text(const ordered_json& plan, std::string_view what) {
  const std::vector<std::string> commands = plan.at("profiler_commands");
  return commands.empty()
             ? ""
             : formatted("\n\nTo profile {}:\n  {}", what, fmt::join(commands, "\n  "));
}

}  // namespace

std::string explanation_text(const ordered_json& plan) {
  const bool compares = plan.contains("against");
  const ordered_json& other = compares ? plan.at("against") : plan;
  const std::size_t width = compares ? side_by_side_width : std::string::npos;
  const auto rows_of_pass = [](const ordered_json& of, std::size_t i) {
    return i < of.at("kernels").size() ? pass_rows(of.at("kernels").at(i)) : TextRows{};
  };
  std::string text = formatted(
      "problem    {} on {}\nfloor      an estimated {:.3g} ms (memory {:.3g}, arithmetic {:.3g})",
      text_at(plan, "problem"), text_at(plan, "arch"), number_at(plan, "floor_ms"),
      number_at(plan, "floor_memory_ms"), number_at(plan, "floor_arithmetic_ms"));
  text += columns_text(plan_rows(plan), compares ? plan_rows(other) : TextRows{}, width);
  for (std::size_t i = 0; i < std::max(plan.at("kernels").size(), other.at("kernels").size());
       ++i) {
    text += formatted("\n\nPass {}", i + 1);
    text +=
        columns_text(rows_of_pass(plan, i), compares ? rows_of_pass(other, i) : TextRows{}, width);
  }
  if (!compares) return text + commands_text(plan, "it");
  return text + commands_text(plan, "the first") + commands_text(other, "the second");
}

}  // namespace nttforge
