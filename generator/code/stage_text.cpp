#include "generator/code/stage_text.hpp"

#include <map>

#include "generator/code/index_text.hpp"

namespace nttforge {
namespace {

class StageWriter {
 public:
  StageWriter(const PassSchedule& schedule, const Leg& leg, std::size_t phase,
              Arithmetic& arithmetic)
      : schedule_(schedule),
        leg_(leg),
        placement_(leg.tile.phases[phase].placement),
        sweep_(leg.tile.phases[phase].stage->sweep),
        arithmetic_(arithmetic) {}

  void write(const Step& step) {
    for (const std::size_t table : step.tables) declare_table(table);
    for (const std::vector<unsigned>& group : groups(step)) {
      if (!sweep_.twists_last()) twist(step, group);
      if (!step.butterflies.empty()) arithmetic_.transform(group, sweep_.inverse);
      if (sweep_.twists_last()) twist(step, group);
    }
  }

  std::vector<std::string> take_prologue() { return std::move(prologue_); }

 private:
  /// The registers of each radix-R transform. Bit i of a place in a group is the step's ith slot.
  std::vector<std::vector<unsigned>> groups(const Step& step) const {
    std::vector<unsigned> offsets{0};
    for (const WeightedSlot& power : step.powers) {
      const unsigned bit = 1U << *index_of(placement_.registers, power.slot);
      for (std::size_t i = 0, size = offsets.size(); i < size; ++i)
        offsets.push_back(offsets[i] | bit);
    }
    std::vector<std::vector<unsigned>> all;
    for (unsigned base = 0; base < schedule_.elements; ++base) {
      if ((base & offsets.back()) != 0) continue;
      all.push_back(offsets);
      for (unsigned& reg : all.back()) reg |= base;
    }
    return all;
  }

  unsigned power_of(const Step& step, unsigned reg) const {
    unsigned power = 0;
    for (const auto& [slot, log_weight] : step.powers) {
      if (is_set(slot, placement_, reg)) power |= 1U << log_weight;
    }
    return power;
  }

  bool theta_is_one(const Table& table, unsigned reg) const {
    return !table.log_shift && std::ranges::all_of(table.bits, [&](const Table::IndexBit& bit) {
      return bit.is_power ||
             (contains(placement_.registers, bit.slot) && !is_set(bit.slot, placement_, reg));
    });
  }

  void twist(const Step& step, std::vector<unsigned> group) {
    if (step.tables.empty()) return;
    const auto is_one = [&](std::size_t index) {
      return theta_is_one(leg_.twists.tables[index], group[0]);
    };
    const bool scaled = leg_.twists.tables[step.tables.back()].scaled;
    if (!scaled && std::ranges::all_of(step.tables, is_one)) return;

    sort_by(group, [&](unsigned reg) { return power_of(step, reg); });
    std::vector<std::string> powers;
    for (unsigned j = scaled ? 0 : 1; j < group.size(); ++j) {
      powers.resize(j);
      powers.push_back(step.recurrence ? next_power(step, group[0], powers)
                                       : load(step.tables[0], group[j]));
      arithmetic_.twist(group[j], powers.back(),
                        !sweep_.twists_last() && !step.butterflies.empty());
    }
  }

  std::string next_power(const Step& step, unsigned reg, const std::vector<std::string>& powers) {
    const std::size_t j = powers.size();
    if (j > 1) return multiply(powers[j == 2 ? 1 : j - 2], powers[j == 2 ? 1 : 2]);  // two chains
    const std::string theta = load(step.tables[0], reg);
    return step.tables.size() == 1 ? theta : multiply(theta, load(step.tables[1], reg));
  }

  std::string multiply(const std::string& a, const std::string& b) {
    return name_value(formatted("f.mul_words({}, {})", a, b), "Twiddle", false);
  }

  /// How many entries of a table one thread fetches at once.
  unsigned pack_of(const Table& table) const {
    unsigned bits = 0;
    while (pow2(bits) < leg_.twists.pack && bits < table.bits.size() &&
           contains(placement_.registers, table.bits[bits].slot)) {
      ++bits;
    }
    return 1U << bits;
  }

  void declare_table(std::size_t index) {
    const Table& table = leg_.twists.tables[index];
    IndexText entry(leg_.tile, placement_);
    for (unsigned bit = 0; bit < table.bits.size(); ++bit)
      entry.add(table.bits[bit].slot, pow2(bit));
    prologue_.push_back(formatted("const Twiddle* const table{} = tables + {}u + ({});", index,
                                  table.offset, entry.text()));
  }

  std::string load(std::size_t index, unsigned reg) {
    const Table& table = leg_.twists.tables[index];
    u64 entry = 0;
    for (unsigned bit = 0; bit < table.bits.size(); ++bit) {
      if (is_set(table.bits[bit].slot, placement_, reg)) entry |= pow2(bit);
    }
    const unsigned pack = pack_of(table);
    const bool early = schedule_.preload;
    if (table.piece_bits > 0) {
      return name_value(formatted("multiples<{}>(table{} + {}, {})", pow2(table.piece_bits), index,
                                  entry, table.twiddles()),
                        "auto", early);
    }
    if (pack == 1) return name_value(formatted("table{}[{}]", index, entry), "Twiddle", early);
    const std::string fetch =
        formatted("fetch<{}>(table{} + {})", pack, index, entry - entry % pack);
    return formatted("{}.at[{}]", name_value(fetch, "auto", early), entry % pack);
  }

  /// Declares a variable for `expression`, unless the stage has one.
  std::string name_value(const std::string& expression, std::string_view type, bool early) {
    const auto [named, is_new] = names_.emplace(expression, formatted("w{}", names_.size()));
    const std::string statement = formatted("const {} {} = {};", type, named->second, expression);
    if (is_new && early) prologue_.push_back(statement);
    if (is_new && !early) arithmetic_.write(statement);
    return named->second;
  }

  const PassSchedule& schedule_;
  const Leg& leg_;
  const Placement& placement_;
  const Sweep& sweep_;
  Arithmetic& arithmetic_;
  std::vector<std::string> prologue_;
  std::map<std::string, std::string> names_;
};

}  // namespace

std::vector<std::string> write_stage(const PassSchedule& schedule, const Leg& leg,
                                     std::size_t phase, Arithmetic& arithmetic) {
  if (!leg.tile.phases[phase].stage) return {};
  StageWriter writer(schedule, leg, phase, arithmetic);
  for (const Step& step : leg.twists.steps[phase]) writer.write(step);
  return writer.take_prologue();
}

}  // namespace nttforge
