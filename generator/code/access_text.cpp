#include "generator/code/access_text.hpp"

#include <nlohmann/json.hpp>

#include "generator/code/index_text.hpp"

namespace nttforge {

using nlohmann::json;

json memory_access(const Shape& shape, const Tile& tile, const std::string& buffer,
                   std::string_view pointer, const AddressMap& map, const Placement& placement) {
  IndexText index(tile, placement);
  unsigned log_size = 0;
  for (Slot slot = 0; slot < map.size(); ++slot) {
    if (!map[slot]) continue;
    index.add(slot, pow2(*map[slot]));
    ++log_size;
  }
  std::multimap<u64, unsigned> by_offset;
  for (unsigned reg = 0; reg < pow2(unsigned(placement.registers.size())); ++reg) {
    u64 offset = 0;
    for (const Slot slot : placement.registers) {
      if (map[slot] && is_set(slot, placement, reg)) offset += pow2(*map[slot]);
    }
    by_offset.emplace(offset, reg);
  }
  const bool interleaved = shape.layout == Layout::interleaved;
  const std::string stride = formatted("args.{}.stride", buffer);
  json registers = json::array();
  for (u64 previous = 0; const auto& [offset, reg] : by_offset) {
    registers.push_back(
        {{"reg", reg},
         {"at", interleaved ? formatted("skip({}, {} * {})", pointer, offset - previous, stride)
                            : formatted("{} + {}", pointer, offset)}});
    previous = offset;
  }
  const auto width = unsigned(pow2(tile.log_vector(placement, map)));
  json vectors = json::array();
  for (const auto& [offset, reg] : by_offset) {
    if (width == 1 || offset % width != 0) continue;
    std::vector<unsigned> members{reg};
    for (unsigned bit = 0; pow2(bit) < width; ++bit) {
      const unsigned place = *index_of(placement.registers, *index_of(map, bit));
      for (unsigned i = 0; i < pow2(bit); ++i) members.push_back(members[i] | 1U << place);
    }
    vectors.push_back({{"at", formatted("{} + {}", pointer, offset)},
                       {"members", formatted("x[{}]", fmt::join(members, "], x["))}});
  }
  const std::string start = interleaved ? formatted("transform + ({}) * {}", index.text(), stride)
                                        : formatted("transform * {} + (u64(limb) << {}) + ({})",
                                                    stride, log_size, index.text());
  return {{"address", formatted("args.{}.at + {}", buffer, start)},
          {"registers", registers},
          {"width", width},
          {"vectors", vectors}};
}

json prefetch_access(const Shape& shape, const Leg& leg, unsigned distance) {
  IndexText start(leg.tile, leg.tile.phases.front().placement);
  for (const Slot slot : leg.tile.block_slots) {
    if (leg.tile.in[slot]) start.add(slot, pow2(*leg.tile.in[slot]));
  }
  return {
      {"distance", distance},
      {"buffers", leg.joins ? json{"in", "in2"} : json{"in"}},
      {"limb_bits", std::ranges::count_if(leg.tile.in, [](auto bit) { return bit.has_value(); })},
      {"start", start.text()},
      {"bytes", pow2(leg.tile.log_tile_run(leg.tile.in)) * shape.words.bytes}};
}

json lds_access(const Leg& leg, LdsStyle style, const std::string& base,
                const Placement& placement) {
  IndexText sum(leg.tile, placement);
  IndexText flips(leg.tile, placement);
  for (const auto& [slot, term] : leg.lds.terms) {
    sum.add(slot, term.weight);
    flips.add(slot, term.flip);
  }
  // Only the bank bits need an xor; the rest stays an offset that the instruction can hold.
  const bool swizzled = style == LdsStyle::swizzled;
  const auto xor_mask = u32(swizzled ? pow2(leg.lds.bank_bits) - 1 : 0);
  json registers = json::array();
  for (unsigned reg = 0; reg < pow2(unsigned(placement.registers.size())); ++reg) {
    const u32 index = leg.lds.index(placement.registers, reg);
    const std::string flipped =
        (index & xor_mask) == 0 ? base : formatted("({} ^ {})", base, index & xor_mask);
    registers.push_back({{"reg", reg}, {"at", formatted("{} + {}", flipped, index & ~xor_mask)}});
  }
  return {
      {"index", flips.empty() ? sum.text() : formatted("({}) ^ {}", sum.text(), flips.text(" ^ "))},
      {"registers", registers}};
}

}  // namespace nttforge
