#pragma once

#include "generator/arithmetic/arithmetic.hpp"
#include "generator/code/contexts.hpp"

namespace nttforge {

/// Turns the steps of one leg into statements on single registers, and numbers its twiddles.
class StepWriter {
 public:
  StepWriter(const Pass& pass, Arithmetic& arithmetic) : pass_(pass), arithmetic_(arithmetic) {}

  void start(const StartStage& stage) {
    stage_ = &stage;
    defined_.clear();
  }

  void write(const Step& step) {
    const Walk& walk = stage_->stage->walk;
    for (const std::vector<unsigned>& group : groups(step)) {
      if (!walk.twists_last()) twist(step, group);
      if (step.has_butterflies) arithmetic_.transform(group, walk.inverse);
      if (walk.twists_last()) twist(step, group);
    }
  }

  /// Gives the number of the twiddle that is the product of the thread's windows.
  unsigned write(const Shift& shift) {
    const unsigned of_thread = twiddles_++;
    for (unsigned reg = 0; reg < 1U << shift.placement.registers.size(); ++reg) {
      const bool has_own = shift.placement.offset(shift.exponents, reg) != 0;
      if (!shift.windows.empty())
        arithmetic_.twist(reg, of_thread, shift.feeds_transform && !has_own);
      if (!has_own) continue;
      const nlohmann::json entry{
          {"kind", "shift"}, {"entry", reg * shift.pieces}, {"pieces", shift.pieces}};
      arithmetic_.twist(reg, define(entry, 1, false), shift.feeds_transform);
    }
    return of_thread;
  }

  /// Since the last call. Twiddles' loads that come before their stage's data are kept apart.
  nlohmann::json take_statements(bool before_data = false) {
    flush();
    return std::exchange(statements_.at(before_data ? 1 : 0), {});
  }

 private:
  /// The registers of each radix-R transform. Bit i of a place in a group is the step's ith slot.
  std::vector<std::vector<unsigned>> groups(const Step& step) const {
    std::vector<unsigned> offsets{0};
    for (const WeightedSlot& power : step.powers) {
      const unsigned bit = 1U << stage_->placement.find(power.slot).second;
      for (std::size_t i = 0, size = offsets.size(); i < size; ++i)
        offsets.push_back(offsets[i] | bit);
    }
    std::vector<std::vector<unsigned>> all;
    for (unsigned base = 0; base < 1U << stage_->placement.registers.size(); ++base) {
      if ((base & offsets.back()) != 0) continue;
      for (unsigned& reg : all.emplace_back(offsets)) reg |= base;
    }
    return all;
  }

  void twist(const Step& step, std::vector<unsigned> group) {
    const Placement& placement = stage_->placement;
    const auto is_one = [&](std::size_t index) {
      const Table& table = pass_.tables[index];
      return !table.scaled && !table.log_shift && placement.fields(table.weights()).empty() &&
             placement.offset(table.weights(), group[0]) == 0;
    };
    if (std::ranges::all_of(step.tables, is_one)) return;

    Weights power{};
    for (const auto& [slot, log_weight] : step.powers) power.at(slot) = 1U << log_weight;
    sort_by(group, [&](unsigned reg) { return placement.offset(power, reg); });
    std::vector<unsigned> powers(group.size());
    for (unsigned j = pass_.tables[step.tables.back()].scaled ? 0 : 1; j < group.size(); ++j) {
      if (!step.recurrence || j == 1) powers[j] = load(step.tables[0], group[j]);
      if (step.tables.size() > 1 && j == 1)
        powers[j] = multiply(powers[j], load(step.tables[1], group[j]));
      // Odd and even powers do not wait for each other.
      if (step.recurrence && j > 1)
        powers[j] = multiply(powers[j == 2 ? 1 : j - 2], powers[j == 2 ? 1 : 2]);
      arithmetic_.twist(group[j], powers[j],
                        !stage_->stage->walk.twists_last() && step.has_butterflies);
    }
  }

  unsigned load(std::size_t index, unsigned reg) {
    const Table& table = pass_.tables[index];
    const u32 entry = stage_->placement.offset(table.weights(), reg);
    const u32 place = entry % table.pack;
    return place + define({{"kind", "twiddle"},
                           {"table", index},
                           {"entry", entry - place},
                           {"count", table.pack},
                           {"pieces", pow2(table.piece_bits)},
                           {"apart", table.twiddles()}},
                          table.pack, pass_.schedule.preload);
  }

  unsigned multiply(unsigned a, unsigned b) {
    return define({{"kind", "power"}, {"a", a}, {"b", b}}, 1, false);
  }

  /// The number of the first of `count` twiddles that `statement` makes, unless the stage has them.
  unsigned define(nlohmann::json statement, unsigned count, bool before_data) {
    const auto [known, is_new] = defined_.emplace(statement, twiddles_);
    if (!is_new) return known->second;
    statement["number"] = std::exchange(twiddles_, twiddles_ + count);
    flush();
    statements_.at(before_data ? 1 : 0).push_back(std::move(statement));
    return known->second;
  }

  void flush() {
    for (const auto& [kind, a, b, constant] : arithmetic_.take_statements())
      statements_[0].push_back({{"kind", kind}, {"a", a}, {"b", b}, {"constant", constant}});
  }

  const Pass& pass_;
  Arithmetic& arithmetic_;
  const StartStage* stage_ = nullptr;
  std::map<nlohmann::json, unsigned> defined_;  ///< The stage's twiddles, by what makes them.
  unsigned twiddles_ = 0;
  std::array<nlohmann::json::array_t, 2> statements_;
};

}  // namespace nttforge
