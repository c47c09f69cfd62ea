#include "generator/code/contexts.hpp"

namespace nttforge {

using nlohmann::json;

std::string slot_list(std::span<const Slot> slots) {
  const auto name = [](Slot slot) {
    return slot < first_strand_slot ? std::to_string(slot)
                                    : formatted("s{}", slot - first_strand_slot);
  };
  std::vector<std::string> runs;
  for (auto first = slots.rbegin(), last = first; first != slots.rend(); first = ++last) {
    const Slot step = last + 1 != slots.rend() && last[1] > *last ? 1 : -1;
    while (last + 1 != slots.rend() && last[1] == *last + step) ++last;
    runs.push_back(name(*first) + (first == last ? "" : ".." + name(*last)));
  }
  return runs.empty() ? "-" : fmt::to_string(fmt::join(runs, " "));
}

std::string slot_set(Slots slots) {
  std::ranges::sort(slots);
  return (slots.size() == 1 ? "slot " : "slots ") + slot_list(slots);
}

json sum_context(const Placement& placement, const Weights& weights, char joiner) {
  constexpr std::size_t terms_in_a_line = 3;
  json terms = json::array();
  for (const auto& [of, first, count, weight] : placement.fields(weights)) {
    const char* const gap = terms.size() % terms_in_a_line == 0 ? "\n        " : " ";
    terms.push_back({{"joiner", terms.empty() ? "" : formatted(" {}{}", joiner, gap)},
                     {"of", of},
                     {"first", first},
                     {"count", count},
                     {"weight", weight}});
  }
  return terms;
}

namespace {

json strand_context(const Tile& tile, const Placement& placement) {
  Weights strand{};
  for (unsigned bit = 0; bit < tile.all_strand_bits(); ++bit)
    strand.at(first_strand_slot + bit) = 1U << bit;
  return sum_context(placement, strand);
}

}  // namespace

json access_context(const MemoryAccess& access, const Tile& tile) {
  const auto& [view, placement, vector_bits] = access;
  const Weights logical = view.logical_index();
  std::multimap<u32, unsigned> by_offset;
  for (unsigned reg = 0; reg < 1U << placement.registers.size(); ++reg)
    by_offset.emplace(placement.offset(view.addresses, reg), reg);
  json elements = json::array();
  json vectors = json::array();
  for (u32 previous = 0; const auto& [offset, reg] : by_offset) {
    elements.push_back({{"reg", reg},
                        {"offset", offset},
                        {"skip", offset - std::exchange(previous, offset)},
                        {"logical_offset", placement.offset(logical, reg)}});
    if (vector_bits == 0 || offset % pow2(vector_bits) != 0) continue;
    std::vector<unsigned> members{reg};
    for (unsigned bit = 0; bit < vector_bits; ++bit) {
      const unsigned place = placement.find(*index_of(view.addresses, 1U << bit)).second;
      for (unsigned i = 0; i < pow2(bit); ++i) members.push_back(members[i] | 1U << place);
    }
    vectors.push_back({{"offset", offset}, {"first", reg}, {"members", members}});
  }
  return {{"buffer", view.buffer},
          {"interleaved", view.layout == Layout::interleaved},
          {"short", view.is_short},
          {"shared", view.is_shared},
          {"strand", strand_context(tile, placement)},
          {"hint", name_of(view.hint)},
          {"points", pow2(width_of(view.addresses))},
          {"index", sum_context(placement, view.addresses)},
          {"logical_index", sum_context(placement, logical)},
          {"elements", elements},
          {"width", pow2(vector_bits)},
          {"vectors", vectors}};
}

json lds_context(const LdsLayout& lds, const Placement& placement) {
  json elements = json::array();
  // Only the bank bits need an xor; the rest stays an offset that the instruction can hold.
  for (unsigned reg = 0; reg < 1U << placement.registers.size(); ++reg) {
    const u32 index = lds.index(placement.registers, reg);
    elements.push_back(
        {{"reg", reg}, {"flip", index & lds.flip_mask}, {"offset", index & ~lds.flip_mask}});
  }
  return {{"registers", slot_set(placement.registers)},
          {"index", sum_context(placement, lds.weights)},
          {"flips", sum_context(placement, lds.flips, '^')},
          {"elements", elements}};
}

json table_context(const Table& table, const Placement& placement) {
  std::array<Slots, 2> slots;
  for (const Table::IndexBit& bit : table.bits) slots.at(bit.is_power ? 1 : 0).push_back(bit.slot);
  return {{"offset", table.offset},
          {"index", sum_context(placement, table.weights())},
          {"twiddles", table.twiddles()},
          {"theta", slots[0].empty() ? json() : json(slot_set(slots[0]))},
          {"powers", slots[1].empty() ? json() : json(slot_set(slots[1]))},
          {"shifted", table.log_shift.has_value()},
          {"scaled", table.scaled}};
}

json tile_context(const Tile& tile) {
  json phases = json::array();
  for (const auto& [placement, stage, twiddles] : tile.phases) {
    phases.push_back(formatted("{:<14} {:<18} {:<18} {}", stage ? slot_set(stage->slots()) : "-",
                               slot_list(placement.registers), slot_list(placement.lanes()),
                               slot_list(placement.waves())));
  }
  return {{"phases", phases},
          {"blocks", slot_list(tile.first().blocks)},
          {"rows", slot_list(tile.first().rows)},
          {"row_groups", pow2(unsigned(tile.first().rows.size()))},
          {"strand", strand_context(tile, tile.last())},
          {"cosets", pow2(tile.loop_bits)}};
}

}  // namespace nttforge
