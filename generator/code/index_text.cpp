#include "generator/code/index_text.hpp"

namespace nttforge {

void IndexText::add(Slot slot, u64 weight) {
  if (weight == 0) return;
  if (const auto bit = index_of(placement_.threads, slot))
    terms_.push_back({"thread", *bit, weight});
  if (const auto bit = index_of(tile_.block_slots, slot)) terms_.push_back({"block", *bit, weight});
  if (const auto bit = index_of(tile_.folded_slots, slot)) terms_.push_back({"rows", *bit, weight});
}

std::string IndexText::text(std::string_view joiner) const {
  std::vector<Term> terms = terms_;
  sort_by(terms, [](const Term& term) { return std::pair{term.variable, term.bit}; });
  std::vector<std::string> fields;
  for (std::size_t first = 0, width = 0; first < terms.size(); first += width) {
    const auto& [variable, bit, weight] = terms[first];
    for (width = 1; first + width < terms.size(); ++width) {
      const Term& next = terms[first + width];
      if (next.variable != variable || next.bit != bit + width || next.weight != weight << width)
        break;
    }
    fields.push_back(formatted("bits({}, {}, {})", variable, bit, width));
    if (weight != 1) fields.back() += formatted(" * {}u", weight);
  }
  return fields.empty() ? "0u" : fmt::to_string(fmt::join(fields, joiner));
}

bool is_set(Slot slot, const Placement& placement, unsigned reg) {
  const auto bit = index_of(placement.registers, slot);
  return bit && (reg >> *bit & 1) != 0;
}

}  // namespace nttforge
