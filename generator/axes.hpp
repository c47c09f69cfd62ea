// The settings of a pass. Each is declared once, in axes.cpp, and the text form, the legality
// checks, the tuner, `--only`, the report and the templates' context all read that table.
#pragma once

#include "generator/problem/transform.hpp"
#include "generator/schedule.hpp"
#include "generator/target.hpp"

namespace nttforge {

inline constexpr std::array register_caps{0U, 32U, 40U, 48U, 64U, 80U, 96U, 128U, 168U};
inline constexpr std::array lags{32U, 64U, 128U, 192U, 256U, 384U, 512U, 768U, 1024U};

/// What an axis may depend on. Lowering knows no call, and leaves the last two as they are.
struct Situation {
  const Shape& shape;
  const Target& target;
  const PassSchedule& pass;
  u64 sharing = max_threads;     ///< The transforms that could share a block.
  unsigned resident_blocks = 0;  ///< On the whole device.
};

/// A switch or a choice has its values' numbers.
struct Axis {
  struct Member {
    unsigned (*get)(const PassSchedule&);
    void (*set)(PassSchedule&, unsigned);
    std::vector<const char*> spellings;  ///< None for a number.
  };

  std::string_view name;
  Member member;

  /// Says what a value needs, if it is not legal. The default always is.
  std::optional<std::string> (*lack)(const Situation&, unsigned value) = nullptr;

  /// The values worth a trial, in rising order. By default, all that have a spelling.
  std::vector<unsigned> (*offer)(const Situation&) = nullptr;

  long reach = 16;           ///< How far along those one change of the search may go.
  bool changes_code = true;  ///< Otherwise its size changes only the launch.

  static const Axis& named(std::string_view name);

  unsigned of(const PassSchedule& pass) const { return member.get(pass); }
  bool is_switch() const { return contains(member.spellings, std::string_view("on")); }

  unsigned parse(std::string_view text) const;
  std::string text(unsigned value) const {
    return member.spellings.empty() ? std::to_string(value) : member.spellings.at(value);
  }

  std::vector<unsigned> values(const Situation& at) const;

  /// Throws InvalidInput if the pass's value is not legal.
  void check(const Situation& at) const;
};

/// In the order of the text form.
const std::vector<Axis>& axes();

/// A schedule's number. `what` names it in the message.
unsigned parse_setting(std::string_view digits, std::string_view what);

}  // namespace nttforge
