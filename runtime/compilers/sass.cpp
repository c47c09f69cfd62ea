#include "runtime/compilers/sass.hpp"

#include "runtime/compilers/elf.hpp"

namespace nttforge {
namespace {

constexpr std::array known_sms{75U, 80U, 86U, 87U, 89U, 90U, 100U, 103U, 120U, 121U};

class SassInstruction {
 public:
  explicit SassInstruction(u128 word) : word_(word) {}

  bool operator==(const SassInstruction&) const = default;

  bool is_branch() const { return opcode() == bra; }
  bool is_exit() const { return opcode() == exit; }

  /// Whether it is a branch or an exit that depends on no predicate, and not on divergence.
  bool always_leaves() const {
    return (is_branch() || is_exit()) && form() == immediate_form && bits(12, 4) == always &&
           bits(87, 4) == always && bits(32, 2) == 0;
  }

  /// The instructions that a branch skips; none if it goes backwards.
  std::optional<u64> skipped(unsigned sm) const {
    if (bits(81, 1) != 0) return std::nullopt;
    return (sm < 90 ? bits(34, 47) : bits(34, 47) << 8 | bits(16, 8)) / 4;
  }

  InstructionKind kind() const {
    using Kind = InstructionKind;
    const u64 code = opcode();
    if (code == imad_wide || code == imad_hi || (code == imad && !has_trivial_factor()))
      return Kind::multiply;
    if (code == lds || code == sts) return Kind::lds;
    if (contains(std::array{ld, ldg, ldl, st, stg, stl, red, atomg}, code)) return Kind::memory;
    if ((code >= first_uniform && code < first_conversion) || code == s2ur || code == ldcu)
      return Kind::scalar;
    return code < nop && code != acqbulk ? Kind::alu : Kind::other;
  }

 private:
  enum Opcode : u64 {
    imad = 0x024,
    imad_wide = 0x025,
    imad_hi = 0x027,
    acqbulk = 0x02e,
    first_uniform = 0x080,
    first_conversion = 0x100,
    nop = 0x118,
    bra = 0x147,
    exit = 0x14d,
    ld = 0x180,
    ldg = 0x181,
    ldl = 0x183,
    lds = 0x184,
    st = 0x185,
    stg = 0x186,
    stl = 0x187,
    sts = 0x188,
    red = 0x18e,
    atomg = 0x1a8,
    ldcu = 0x1ac,
    s2ur = 0x1c3,
  };
  static constexpr u64 immediate_form = 4;
  static constexpr u64 always = 7;
  static constexpr u64 zero_register = 255;

  u64 bits(unsigned first, unsigned count) const { return u64(word_ >> first) & (pow2(count) - 1); }
  u64 opcode() const { return bits(0, 9); }
  u64 form() const { return bits(9, 3); }

  /// The compiler sends many moves, sums and shifts through the multiplier.
  bool has_trivial_factor() const {
    return bits(24, 8) == zero_register ||
           (form() == immediate_form && std::has_single_bit(bits(32, 32)));
  }

  u128 word_;
};

/// For each instruction, the one that follows it on the usual path; code.size() after the last.
std::vector<u64> usual_successors(const std::vector<SassInstruction>& code, unsigned sm) {
  const u64 end = code.size();
  std::vector<u64> next(end, end);
  std::vector<u64> remaining(end + 1);
  for (u64 at = end; at-- > 0;) {
    const SassInstruction& here = code[at];
    const auto skipped = here.is_branch() ? here.skipped(sm) : std::nullopt;
    const u64 target = skipped ? std::min(at + 1 + *skipped, end) : end;
    // A branch with two arms picks between vectors and their longer fallback. Others are guards.
    const bool takes_shorter_arm =
        skipped && code[target - 1].always_leaves() && remaining[target] < remaining[at + 1];
    next[at] = here.always_leaves() || takes_shorter_arm ? target : at + 1;
    // Code that ends by jumping back was moved out of line because it is rare.
    const bool jumps_back = here.is_branch() && here.always_leaves() && !skipped;
    remaining[at] = jumps_back ? end : 1 + remaining[next[at]];
  }
  return next;
}

}  // namespace

InstructionCounts count_sass(std::string_view machine_code, unsigned sm) {
  std::vector<SassInstruction> code;
  for (u64 at = 0; at < machine_code.size(); at += sizeof(u128))
    code.emplace_back(read_at<u128>(machine_code, at));
  if (!contains(known_sms, sm)) {
    const auto padding = std::find_if(code.rbegin(), code.rend(),
                                      [&](const auto& other) { return other != code.back(); });
    return {.total = unsigned(code.rend() - padding)};
  }
  const std::vector<u64> next = usual_successors(code, sm);
  InstructionCounts counts;
  for (u64 at = 0; at < code.size(); at = next[at]) counts.add(code[at].kind());
  return counts;
}

}  // namespace nttforge
