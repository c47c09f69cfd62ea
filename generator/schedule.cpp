#include "generator/schedule.hpp"

#include "generator/axes.hpp"

namespace nttforge {
namespace {

constexpr std::size_t max_text_size = 8192;

Stage parse_stage(std::string_view token) {
  const auto suffix = index_of(spellings(Twiddles{}), token.substr(token.size() - 1));
  return {parse_setting(token.substr(0, token.size() - (suffix ? 1 : 0)), token),
          Twiddles(suffix.value_or(0))};
}

PassSchedule parse_pass(std::string_view text) {
  const auto tokens = split(text, " \t\r\n");
  PassSchedule pass;
  if (!tokens.empty()) {
    for (const auto leg : split(tokens[0], "+")) {
      for (bool starts_leg = !pass.stages.empty(); const auto stage : split(leg, ",")) {
        pass.stages.emplace_back(parse_stage(stage)).starts_leg = std::exchange(starts_leg, false);
      }
    }
  }
  if (pass.stages.empty()) fail("schedule: each pass starts with its stages, such as 4,4");
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const Axis& axis = Axis::named(tokens[i].substr(0, tokens[i].find('=')));
    const bool has_value = tokens[i] != axis.name;
    axis.member.set(pass, axis.parse(has_value ? tokens[i].substr(axis.name.size() + 1) : "on"));
  }
  return pass;
}

}  // namespace

std::vector<PassSchedule> PassSchedule::legs() const {
  std::vector<PassSchedule> all;
  for (const Stage& stage : stages) {
    if (all.empty() || stage.starts_leg) all.emplace_back(*this).stages.clear();
    all.back().stages.emplace_back(stage).starts_leg = false;
  }
  return all;
}

std::string PassSchedule::to_string(bool code_only) const {
  std::string text;
  for (const Stage& stage : stages) {
    if (!text.empty()) text += stage.starts_leg ? '+' : ',';
    text += formatted("{}{}", stage.bits, name_of(stage.twiddles));
  }
  const PassSchedule unset{.stages = {}, .threads = 0, .elements = 0};  // these two always show
  for (const Axis& axis : axes()) {
    if (axis.of(*this) == axis.of(unset) || (code_only && !axis.changes_code)) continue;
    text += formatted(" {}{}", axis.name, axis.is_switch() ? "" : "=" + axis.text(axis.of(*this)));
  }
  return text;
}

Schedule Schedule::parse(std::string_view text) {
  if (text.size() > max_text_size) fail("schedule: the text is over {} bytes", max_text_size);
  Schedule schedule;
  for (const auto pass : split(text, "/")) schedule.passes.push_back(parse_pass(pass));
  if (schedule.passes.empty()) fail("schedule: there are no passes");
  return schedule;
}

std::string Schedule::to_string() const {
  std::string text;
  for (const PassSchedule& pass : passes) text += (text.empty() ? "" : " / ") + pass.to_string();
  return text;
}

}  // namespace nttforge
