#include "generator/lowering/placement.hpp"

namespace nttforge {

unsigned width_of(const Weights& weights) {
  return unsigned(std::ssize(weights) - std::ranges::count(weights, 0));
}

std::pair<Level, unsigned> Placement::find(Slot slot) const {
  if (const auto bit = index_of(threads, slot))
    return {*bit < lane_bits ? Level::lane : Level::wave, *bit};
  if (const auto bit = index_of(registers, slot)) return {Level::reg, *bit};
  if (const auto bit = index_of(rows, slot)) return {Level::row, *bit};
  return {Level::block, index_of(blocks, slot).value()};
}

u32 Placement::offset(const Weights& weights, unsigned reg) const {
  u32 sum = 0;
  for (unsigned bit = 0; bit < registers.size(); ++bit)
    sum += (reg >> bit & 1) * weights.at(registers[bit]);
  return sum;
}

std::vector<Placement::Field> Placement::fields(const Weights& weights) const {
  std::vector<Field> all;
  for (const auto& [name, slots] :
       {std::pair{"block", &blocks}, std::pair{"rows", &rows}, std::pair{"thread", &threads}}) {
    // Neighbouring bits whose weights double make one field.
    for (u32 bit = 0, previous = 0; bit < slots->size(); previous = weights.at((*slots)[bit++])) {
      const u32 weight = weights.at((*slots)[bit]);
      if (weight == 0) continue;
      if (weight != 2 * previous) all.push_back({name, bit, 0, weight});
      ++all.back().count;
    }
  }
  return all;
}

}  // namespace nttforge
