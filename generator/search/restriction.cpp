#include "generator/search/restriction.hpp"

#include <charconv>
#include <utility>

namespace nttforge {
namespace {

constexpr std::array twiddle_sources{"table", "recurrence", "product"};

/// Checks a value, and spells it as schedules do.
std::string canonical(const std::string& axis, std::string_view value) {
  if (axis == "twiddles") {
    if (!contains(twiddle_sources, value))
      fail("twiddles is {}; it must be one of {}", quote(value), fmt::join(twiddle_sources, ", "));
    return std::string(value);
  }
  if (axis == "passes" || axis == "legs" || axis == "radix") {
    unsigned number = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
    if (error != std::errc{} || end != value.end())
      fail("{} needs a number, not {}", axis, quote(value));
    return std::to_string(number);
  }
  PassSchedule pass;
  pass.set(axis, value);
  return pass.settings().at(axis);
}

}  // namespace

void Restriction::add(std::string_view text) {
  const std::string axis(text.substr(0, text.find('=')));
  const auto values = split(text.substr(axis.size()), "=,");
  if (values.empty()) fail("{} lists no values: write, for example, threads=128,256", quote(text));
  for (const std::string_view value : values) allowed_[axis].push_back(canonical(axis, value));
}

bool Restriction::allows(const std::string& axis, const std::string& value) const {
  return !allowed_.contains(axis) || contains(allowed_.at(axis), value);
}

bool Restriction::allows(const PassSchedule& pass) const {
  return empty() || (allows("legs", std::to_string(pass.legs().size())) &&
                     std::ranges::all_of(pass.settings(),
                                         [&](const auto& setting) {
                                           return allows(setting.first, setting.second);
                                         }) &&
                     std::ranges::all_of(pass.stages, [&](const Stage& stage) {
                       return allows("radix", std::to_string(pow2(stage.bits))) &&
                              allows("twiddles", twiddle_sources.at(std::size_t(stage.twiddles)));
                     }));
}

unsigned Restriction::stage_bits(unsigned bits) const {
  while (bits > 1 && !allows("radix", std::to_string(pow2(bits)))) --bits;
  return bits;
}

std::vector<PassSchedule> Restriction::applied_to(const PassSchedule& pass) const {
  std::vector<PassSchedule> passes{pass};
  for (const auto& [axis, values] : allowed_) {
    if (contains(std::array{"passes", "legs", "radix", "threads", "elements"}, axis)) continue;
    for (const PassSchedule& original : std::exchange(passes, {})) {
      for (const std::string& value : values) {
        PassSchedule& changed = passes.emplace_back(original);
        if (axis != "twiddles") changed.set(axis, value);
        for (Stage& stage : changed.stages) {
          if (axis == "twiddles") stage.twiddles = Twiddles(*index_of(twiddle_sources, value));
        }
      }
    }
  }
  return passes;
}

}  // namespace nttforge
