#include "generator/problem/input_range.hpp"

#include <cstring>

#include "generator/parallel.hpp"

namespace nttforge {
namespace {

constexpr u64 none = ~u64{0};
constexpr u64 bytes_per_task = 4 << 20;

Integer largest_word(unsigned bytes) { return (Integer{} - 1) >> (256 - 8 * bytes); }

}  // namespace

Integer largest_input(const Shape& shape, const Integer& modulus) {
  const Integer limit = largest_word(shape.words.bytes);
  const bool fits = modulus <= limit >> floor_log2(shape.input_bound);
  return fits ? modulus * shape.input_bound - 1 : limit;
}

InputRange::InputRange(const Shape& shape, const Strided& layout, const std::vector<Limb>& limbs)
    : layout_(layout), word_bytes_(shape.words.bytes) {
  for (const Limb& limb : limbs) largest_.push_back(largest_input(shape, limb.modulus));
}

InputRange::Run InputRange::run_from(u64 index) const {
  const u64 width = layout_.tight_stride();
  if (layout_.limbs == 1 && layout_.stride == width) return {none, largest_.data()};
  const u64 column = index % layout_.stride;
  if (column >= width) return {index - column + layout_.stride, nullptr};
  const u64 limb_size = width / layout_.limbs;
  return {index - column % limb_size + limb_size, &largest_[column / limb_size]};
}

void InputRange::check(u64 index, const Integer& value) const {
  const Integer* const largest = run_from(index).largest;
  if (largest == nullptr && value.bit_width() > 8 * word_bytes_)
    fail("{} does not fit in {} bits", value.to_string(), 8 * word_bytes_);
  if (largest != nullptr && value > *largest)
    fail("{} is out of range: the largest input is {}", value.to_string(), largest->to_string());
}

template <class Word>
u64 InputRange::first_too_large(const Word* words, u64 first, u64 end) const {
  while (first < end) {
    const Run run = run_from(first);
    const u64 stop = std::min(run.end, end);
    if (run.largest != nullptr) {
      Word largest;
      std::memcpy(static_cast<void*>(&largest), run.largest, sizeof(Word));
      const auto is_too_large = [&](const Word& word) { return word > largest; };
      u32 any = 0;  // a loop with no early exit runs in vectors
      for (u64 i = first; i < stop; ++i) any |= is_too_large(words[i]) ? ~0U : 0U;
      if (any != 0) return u64(std::find_if(words + first, words + stop, is_too_large) - words);
    }
    first = stop;
  }
  return none;
}

void InputRange::check_all(const void* words, std::string_view name) const {
  if (std::ranges::min(largest_) == largest_word(word_bytes_)) return;
  const u64 grain = bytes_per_task / word_bytes_;
  std::vector<u64> found(ceil_div(layout_.span(), grain));
  parallel_for(layout_.span(), grain, [&](u64 first, u64 end) {
    found[first / grain] =
        word_bytes_ == 4   ? first_too_large(static_cast<const u32*>(words), first, end)
        : word_bytes_ == 8 ? first_too_large(static_cast<const u64*>(words), first, end)
                           : first_too_large(static_cast<const Integer*>(words), first, end);
  });
  const u64 index = std::ranges::min(found);
  if (index == none) return;
  Integer value;
  std::memcpy(value.words.data(), static_cast<const std::byte*>(words) + index * word_bytes_,
              word_bytes_);
  try {
    check(index, value);
  } catch (const InvalidInput& error) {
    fail("{}, byte {}, value {}: {}", name, index * word_bytes_, index + 1, error.what());
  }
}

}  // namespace nttforge
