#include "tools/check/edge_values.hpp"

#include <random>
#include <set>

namespace nttforge {
namespace {

constexpr std::array<u32, 6> edge_digits{0, 1, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff};
constexpr unsigned digit_patterns = 216;  // every combination of three digits

bool is_negative(const Integer& value) { return value.bit(255); }
bool is_signed(const Contract::Range& range) { return range.bytes < 32 && is_negative(range.low); }
bool holds(const Contract::Range& range, const Integer& value) {
  return value - range.low < range.high - range.low;
}

/// What the low bytes of `cell` stand for in the range's type.
Integer value_in(const Contract::Range& range, const Integer& cell) {
  const unsigned bits = 8 * range.bytes;
  if (bits == 256) return cell;
  const Integer low = cell << (256 - bits) >> (256 - bits);
  return is_signed(range) && low.bit(bits - 1) ? low - (Integer{1} << bits) : low;
}

/// Leaves a value that is not negative as it is.
Integer lifted(const PrimeField& field, const Contract::Range& range, const Integer& value) {
  return is_signed(range) && is_negative(value) ? field.sub(0, Integer{} - value) : value;
}

Integer residue_of(const Contract& contract, const PrimeField& field, Integer a, const Integer& b) {
  const std::string_view form = contract.form;
  if (form == "unary") return field.mul(a, contract.factor);
  if (form == "a" || form == "b") return field.add(a, field.mul(b, contract.factor));
  if (form == "multiples") {
    const unsigned width = 256 / contract.constant;
    for (Integer rest = std::exchange(a, 0); rest != 0; rest = rest >> width)
      a = a + (rest - (rest >> width << width));
  }
  return field.mul(field.mul(a, b), contract.factor);
}

std::string shown(const Contract::Range& range, const Integer& value) {
  return is_signed(range) && is_negative(value) ? "-" + (Integer{} - value).to_string()
                                                : value.to_string();
}

}  // namespace

std::vector<Integer> edge_values(const Contract::Range& range, const Integer& modulus) {
  std::set<Integer> values;
  std::mt19937_64 random(range.bytes);
  const unsigned digits = range.bytes / 4;
  for (unsigned pattern = 0; pattern < digit_patterns; ++pattern) {
    Integer value;
    for (unsigned digit = 0, rest = pattern; digit < digits; ++digit, rest /= edge_digits.size()) {
      value = value + (Integer{edge_digits[(digit < 3 ? rest : random()) % edge_digits.size()]}
                       << (32 * digit));
    }
    // Patterns that are too large keep their low digits.
    value = value_in(range, value);
    const unsigned spare = 256 - std::max(range.high.bit_width() - 1, 1U);
    values.insert(holds(range, value) ? value : value << spare >> spare);
  }
  std::vector<Integer> landmarks{range.low, range.high, modulus >> 1};
  for (u64 multiple = 0; multiple <= 16; ++multiple) landmarks.push_back(modulus * multiple);
  for (const Integer& landmark : landmarks)
    values.insert({landmark - 2, landmark - 1, landmark, landmark + 1});
  for (int i = 0; i < 16; ++i)
    values.insert((range.high >> 32) * u32(random()) + u32(random()) % 4096);
  std::erase_if(values, [&](const Integer& value) { return !holds(range, value); });
  return {values.begin(), values.end()};
}

std::optional<std::string> find_broken_contract(Engine& engine, const Kernel& kernel,
                                                const PrimeField& field,
                                                const std::vector<Contract>& contracts) {
  const auto function = engine.load({kernel})[0];
  Queue queue(engine.device(), engine.setup_stream());
  for (u32 index = 0; index < contracts.size(); ++index) {
    const Contract& contract = contracts[index];
    const std::vector<Integer> a = edge_values(contract.a, field.modulus());
    const std::vector<Integer> b = edge_values(contract.b, field.modulus());
    std::vector<Integer> results(a.size() * b.size());

    const Buffer memory(engine.device(), (a.size() + b.size() + results.size()) * sizeof(Integer));
    auto* const cells = static_cast<Integer*>(memory.data());
    const ContractArguments arguments{cells,
                                      cells + a.size(),
                                      cells + a.size() + b.size(),
                                      field.modulus().words[0],
                                      u32(a.size()),
                                      u32(b.size()),
                                      index};
    queue.upload(cells, a.data(), a.size() * sizeof(Integer));
    queue.upload(cells + a.size(), b.data(), b.size() * sizeof(Integer));
    function->launch(engine.setup_stream(), {u32(ceil_div(results.size(), kernel.threads))},
                     &arguments);
    queue.download(results.data(), arguments.results, results.size() * sizeof(Integer));

    for (std::size_t pair = 0; pair < results.size(); ++pair) {
      const Integer& x = a[pair / b.size()];
      const Integer& y = b[pair % b.size()];
      const Integer result = value_in(contract.r, results[pair]);
      const Integer expected = field.reduce(
          residue_of(contract, field, lifted(field, contract.a, x), lifted(field, contract.b, y)));
      if (holds(contract.r, result) && field.reduce(lifted(field, contract.r, result)) == expected)
        continue;
      return formatted("`{}` ({}, {}) gives {} for a = {} and b = {} modulo {}", contract.function,
                       contract.form, contract.constant, shown(contract.r, result),
                       shown(contract.a, x), shown(contract.b, y), field.modulus().to_string());
    }
  }
  return std::nullopt;
}

}  // namespace nttforge
