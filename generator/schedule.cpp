#include "generator/schedule.hpp"

#include <charconv>
#include <utility>

namespace nttforge {
namespace {

constexpr std::size_t max_text_size = 8192;

template <class Member>
struct Setting {
  std::string_view name;
  Member PassSchedule::*member;
};

constexpr std::array<Setting<unsigned>, 9> numbers{{{"threads", &PassSchedule::threads},
                                                    {"elements", &PassSchedule::elements},
                                                    {"share", &PassSchedule::share},
                                                    {"registers", &PassSchedule::registers},
                                                    {"wave", &PassSchedule::wave},
                                                    {"pieces", &PassSchedule::pieces},
                                                    {"lag", &PassSchedule::lag},
                                                    {"slab", &PassSchedule::slab},
                                                    {"ahead", &PassSchedule::ahead}}};

constexpr std::array<Setting<bool>, 7> switches{{{"direct", &PassSchedule::direct},
                                                 {"preload", &PassSchedule::preload},
                                                 {"early", &PassSchedule::early},
                                                 {"evict", &PassSchedule::evict},
                                                 {"vector", &PassSchedule::vector},
                                                 {"loop", &PassSchedule::loop},
                                                 {"cu-mode", &PassSchedule::cu_mode}}};

unsigned parse_number(std::string_view digits, std::string_view token) {
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || end != digits.end()) {
    fail("schedule: {} needs a number below 65536", quote(token));
  }
  return number;
}

Stage parse_stage(std::string_view token) {
  const auto suffix = index_of(spellings(Twiddles{}), token.substr(token.size() - 1));
  return {parse_number(token.substr(0, token.size() - (suffix ? 1 : 0)), token),
          Twiddles(suffix.value_or(0))};
}

void parse_setting(PassSchedule& pass, std::string_view token) {
  const std::size_t equals = token.find('=');
  pass.set(token.substr(0, equals),
           equals == std::string_view::npos ? "on" : token.substr(equals + 1));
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
  for (std::size_t i = 1; i < tokens.size(); ++i) parse_setting(pass, tokens[i]);
  return pass;
}

}  // namespace

unsigned PassSchedule::bits() const {
  unsigned total = 0;
  for (const Stage& stage : stages) total += stage.bits;
  return total;
}

std::vector<PassSchedule> PassSchedule::legs() const {
  std::vector<PassSchedule> all;
  for (const Stage& stage : stages) {
    if (all.empty() || stage.starts_leg) all.emplace_back(*this).stages.clear();
    all.back().stages.emplace_back(stage).starts_leg = false;
  }
  return all;
}

std::map<std::string, std::string> PassSchedule::settings() const {
  std::map<std::string, std::string> all{{"lds", name_of(lds)}, {"form", name_of(form)}};
  for (const auto& [name, member] : numbers) all.emplace(name, std::to_string(this->*member));
  for (const auto& [name, member] : switches) all.emplace(name, this->*member ? "on" : "off");
  return all;
}

void PassSchedule::set(std::string_view name, std::string_view value) {
  const auto* const number = std::ranges::find(numbers, name, &Setting<unsigned>::name);
  const auto* const flag = std::ranges::find(switches, name, &Setting<bool>::name);
  if (number != numbers.end()) {
    this->*number->member = parse_number(value, name);
  } else if (flag != switches.end()) {
    if (value != "on" && value != "off")
      fail("schedule: {} is on or off, not {}", name, quote(value));
    this->*flag->member = value == "on";
  } else if (name == "lds") {
    lds = parse_name<LdsStyle>(value, "schedule: lds");
  } else if (name == "form") {
    form = parse_name<ArithmeticForm>(value, "schedule: form");
  } else {
    fail("schedule: unknown setting {}", quote(name));
  }
}

std::string PassSchedule::to_string() const {
  const PassSchedule usual;
  std::string text;
  for (const Stage& stage : stages) {
    if (!text.empty()) text += stage.starts_leg ? '+' : ',';
    text += formatted("{}{}", stage.bits, name_of(stage.twiddles));
  }
  for (const auto& [name, member] : numbers) {
    const bool always = member == &PassSchedule::threads || member == &PassSchedule::elements;
    if (always || this->*member != usual.*member) text += formatted(" {}={}", name, this->*member);
  }
  if (lds != usual.lds) text += " lds=" + name_of(lds);
  if (form != usual.form) text += " form=" + name_of(form);
  for (const auto& [name, member] : switches) {
    if (this->*member) text += formatted(" {}", name);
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
