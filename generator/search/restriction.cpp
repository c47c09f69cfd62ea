#include "generator/search/restriction.hpp"

namespace nttforge {

void Restriction::add(std::string_view text) {
  static const std::array<Axis, 4> of_stages{
      {{"passes", {}},
       {"legs", {}},
       {"radix", {}},
       {"twiddles", {nullptr, nullptr, {"table", "recurrence", "product"}}}}};
  const std::string name(text.substr(0, text.find('=')));
  const auto values = split(text.substr(name.size()), "=,");
  if (values.empty()) fail("{} lists no values: write, for example, threads=128,256", quote(text));
  const auto* const own = std::ranges::find(of_stages, name, &Axis::name);
  for (const std::string_view value : values) {
    const unsigned number =
        named_[name].emplace_back((own != of_stages.end() ? *own : Axis::named(name)).parse(value));
    if (name == "radix" && !std::has_single_bit(number))
      fail("radix={} is no power of two", number);
  }
}

bool Restriction::allows_stage(const Shape& shape, unsigned start, unsigned bits) const {
  if (bits == 0 || allows("radix", pow2(bits))) return true;
  u64 sums = 1;  // bit b is set if the radices can make up 2^b
  for (unsigned stages = 0; stages < shape.log_n; ++stages) {
    for (const unsigned radix : values("radix")) sums |= sums * radix;
  }
  // After the short stage, no other starts at a multiple of the narrowest.
  const unsigned narrowest = std::max(1U, floor_log2(std::ranges::min(values("radix"))));
  return (sums >> shape.log_n & 1) == 0 && bits == shape.log_n % narrowest &&
         start % shape.log_n % narrowest == 0;
}

bool Restriction::allows(const Shape& shape, unsigned start, const PassSchedule& pass) const {
  const auto allows_axis = [&](const Axis& axis) { return allows(axis.name, axis.of(pass)); };
  const auto allows_next = [&](const Stage& stage) {
    return allows("twiddles", u64(stage.twiddles)) &&
           allows_stage(shape, std::exchange(start, start + stage.bits), stage.bits);
  };
  return empty() ||
         (allows("legs", pass.has_two_legs() ? 2 : 1) && std::ranges::all_of(axes(), allows_axis) &&
          std::ranges::all_of(pass.stages, allows_next));
}

PassSchedule Restriction::with(PassSchedule pass, std::string_view axis, unsigned value) const {
  if (axis == "twiddles") {
    for (Stage& stage : pass.stages) stage.twiddles = Twiddles(value);
  } else {
    Axis::named(axis).member.set(pass, value);
  }
  if (pass.slab > 0 && !names("lag")) pass.lag = 0;
  return pass;
}

std::vector<PassSchedule> Restriction::applied_to(const PassSchedule& pass) const {
  std::vector<PassSchedule> passes{pass};
  for (const auto& [name, values] : named_) {
    if (contains(std::array{"passes", "legs", "radix", "threads", "elements"}, name)) continue;
    for (const PassSchedule& original : std::exchange(passes, {})) {
      for (const unsigned value : values) passes.push_back(with(original, name, value));
    }
  }
  return passes;
}

}  // namespace nttforge
