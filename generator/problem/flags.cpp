#include "generator/problem/flags.hpp"

#include <limits>

#include "generator/names.hpp"

namespace nttforge {
namespace {

Integer parse_integer(std::string_view text, std::string_view what) {
  try {
    return Integer::parse(text);
  } catch (const InvalidInput& error) {
    fail("{}: {}", what, error.what());
  }
}

/// "A..B", inclusive, or one number.
std::pair<u64, u64> parse_range(std::string_view text, std::string_view what, u64 most) {
  const std::size_t dots = text.find("..");
  const u64 first = parse_count(text.substr(0, dots), what, most);
  const u64 last =
      dots == std::string_view::npos ? first : parse_count(text.substr(dots + 2), what, most);
  if (last < first) fail("{} {}..{} is an empty range", what, first, last);
  return {first, last};
}

class FlagReader {
 public:
  explicit FlagReader(const FlagValues& values) : values_(values) {}

  bool has(const char* flag) const { return values_.contains(flag); }

  template <class Enum>
  std::optional<Enum> name(const char* flag) const {
    return has(flag) ? std::optional(parse_name<Enum>(values_.at(flag), flag)) : std::nullopt;
  }

  /// A 0 that is written out is an error where the library would read it as "not given".
  template <class Number>
  void count(const char* flag, Number& number, Number least = 0) const {
    if (!has(flag)) return;
    number = Number(parse_count(values_.at(flag), flag, std::numeric_limits<Number>::max()));
    if (number < least) fail("{} must be at least {}", flag, least);
  }

  std::vector<std::string_view> list(const char* flag) const {
    if (!has(flag)) return {};
    auto items = split(values_.at(flag), ", ");
    if (items.empty()) fail("{} is empty", flag);
    return items;
  }

 private:
  const FlagValues& values_;
};

Problem problem_of_size(const FlagValues& values, unsigned log_n) {
  const FlagReader flags(values);
  Problem problem{.field = flags.name<Field>("--field"),
                  .log_n = log_n,
                  .op = flags.name<Op>("--op").value_or(Op::forward),
                  .ring = flags.name<Ring>("--ring"),
                  .order = flags.name<Order>("--order"),
                  .lde_from = flags.name<LdeFrom>("--lde-from"),
                  .layout = flags.name<Layout>("--layout"),
                  .form = flags.name<Form>("--form"),
                  .convention = flags.name<Convention>("--convention"),
                  .in_layout = flags.name<Layout>("--in-layout"),
                  .out_layout = flags.name<Layout>("--out-layout"),
                  .shift_from = flags.name<ShiftFrom>("--shift-from"),
                  .in2_from = flags.name<LdeFrom>("--in2-from"),
                  .in2_batch = flags.name<In2Batch>("--in2-batch")};
  if (flags.has("--batch")) problem.batch = parse_count(values.at("--batch"), "--batch", ~u64{0});
  if (flags.has("--in-length")) flags.count("--in-length", problem.in_length.emplace());
  if (flags.has("--cosets")) {
    const auto [first, last] = parse_range(values.at("--cosets"), "--cosets", pow2(max_log_size));
    problem.cosets = {first, last};
  }
  if (flags.has("--log-blowup")) flags.count("--log-blowup", problem.log_blowup.emplace());
  flags.count("--in-stride", problem.in_stride, u64{1});
  flags.count("--out-stride", problem.out_stride, u64{1});
  flags.count("--word-bits", problem.word_bits, 1U);
  flags.count("--input-bound", problem.input_bound);
  if (flags.has("--shift")) problem.shift = parse_integer(values.at("--shift"), "--shift");
  for (const auto root : flags.list("--root"))
    problem.roots.push_back(parse_integer(root, "--root"));
  for (const auto modulus : flags.list("--modulus"))
    problem.moduli.push_back(parse_count(modulus, "--modulus", std::numeric_limits<u64>::max()));

  if (flags.has("--modulus-bits")) {
    if (flags.has("--modulus")) fail("give --modulus or --modulus-bits, not both");
    unsigned bits = 0;
    unsigned limbs = 1;
    flags.count("--modulus-bits", bits);
    flags.count("--limbs", limbs);
    // An LDE needs a root of order n 2^b, which for b > 1 is more than the usual 2n.
    const unsigned extra = std::clamp(problem.log_blowup.value_or(1), 1U, max_log_size) - 1;
    problem.moduli = ntt_primes(bits, limbs, log_n + extra);
  } else if (flags.has("--limbs")) {
    fail("--limbs needs --modulus-bits");
  }
  return problem;
}

}  // namespace

const std::vector<Flag>& problem_flags() {
  static const std::string fields =
      formatted("{}; by default the first", fmt::join(spellings(Field{}), ", "));
  static const std::vector<Flag> flags{
      {"--field", "NAME", fields.c_str()},
      {"--modulus", "Q[,Q...]",
       "Odd primes below 2^64, in place of --field; several make an RNS basis"},
      {"--modulus-bits", "B", "Use the largest primes below 2^B that are 1 mod 2n"},
      {"--limbs", "L", "How many such primes (default 1)"},
      {"--word-bits", "32|64",
       "Width of a stored element (default: 32 if every modulus is below 2^31)"},
      {"--input-bound", "1|2|4", "Input is below this multiple of the modulus"},
      {"--log-n", "K", "n = 2^K; tune, verify and bench also take a range, 20..27"},
      {"--batch", "B", "Transforms per call (default 1)"},
      {"--op", "OP", "forward (default), inverse, lde, multiply or reorder"},
      {"--ring", "RING", "cyclic (default) or negacyclic"},
      {"--order", "ORDER",
       "nn (default), nr, rn or rr: natural or bit-reversed input, then output"},
      {"--root", "W[,W...]", "The forward root, of order n, 2n (negacyclic) or n 2^b (lde)"},
      {"--shift", "S", "Coset shift (default 1)"},
      {"--log-blowup", "b", "An LDE gives n 2^b values (default 1)"},
      {"--lde-from", "FROM", "coefficients (default) or evaluations"},
      {"--layout", "LAYOUT", "contiguous (default) or interleaved, a row-major matrix"},
      {"--in-stride", "S", "Elements from one input transform, or row, to the next"},
      {"--out-stride", "S", "The same for the output"},
      {"--form", "FORM", "plain (default) or montgomery; it changes only multiply"},
      {"--convention", "NAME",
       "Take the defaults of plonky3, plonky2, winterfell, risc0, arkworks, gnark, seal, openfhe "
       "or lattigo"},
      {"--in-layout", "LAYOUT", "The input's layout, where the two sides differ"},
      {"--out-layout", "LAYOUT", "The output's"},
      {"--in-length", "M", "Each input holds only its first M values, and the rest are zero"},
      {"--cosets", "A..B", "An LDE gives just these cosets, one after another"},
      {"--shift-from", "FROM", "plan (default), or call if each call may bring its own shift"},
      {"--in2-from", "FROM", "multiply's second input holds coefficients (default) or evaluations"},
      {"--in2-batch", "BATCH", "own (default), or shared if one second input serves the batch"},
  };
  return flags;
}

u64 parse_count(std::string_view text, std::string_view what, u64 most) {
  const Integer value = parse_integer(text, what);
  if (value > most) fail("{} is at most {}, not {}", what, most, value.to_string());
  return value.words[0];
}

std::vector<Problem> problems_from(const FlagValues& values) {
  if (!values.contains("--log-n")) fail("--log-n is missing: a problem needs a size");
  const auto [first, last] = parse_range(values.at("--log-n"), "--log-n", max_log_size);
  std::vector<Problem> problems;
  for (auto log_n = unsigned(first); log_n <= last; ++log_n)
    problems.push_back(problem_of_size(values, log_n));
  return problems;
}

std::string flag_line(const FlagValues& values) {
  std::vector<std::string> words;
  for (const Flag& flag : problem_flags()) {
    if (!values.contains(flag.name)) continue;
    words.push_back(
        formatted("{} {}", flag.name, fmt::join(split(values.at(flag.name), ", "), ",")));
  }
  return formatted("{}", fmt::join(words, " "));
}

FlagValues parse_flag_line(std::string_view line) {
  const auto words = split(line, " \t\r\n=");
  FlagValues values;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    if (std::ranges::find(problem_flags(), words[i], &Flag::name) == problem_flags().end())
      fail("{} is not a problem flag", quote(words[i]));
    if (i + 1 == words.size()) fail("{} has no value", words[i]);
    if (!values.emplace(words[i], words[i + 1]).second) fail("{} is given twice", words[i]);
  }
  return values;
}

}  // namespace nttforge
