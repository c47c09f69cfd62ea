#include "runtime/compilers/amd_scan.hpp"

#include <bitset>
#include <charconv>
#include <map>
#include <utility>

namespace nttforge {
namespace {

// Registers are numbered as the hardware encodes them.
constexpr unsigned vcc = 106;
constexpr unsigned first_vector_register = 256;
using Registers = std::bitset<512>;

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The number that follows `label`, if that is in the text.
std::optional<unsigned> number_after(std::string_view text, std::string_view label, int base = 10) {
  const std::size_t at = text.find(label);
  unsigned number = 0;
  if (at == std::string_view::npos ||
      std::from_chars(text.begin() + at + label.size(), text.end(), number, base).ec != std::errc{})
    return std::nullopt;
  return number;
}

/// "v7", "s[4:5]" or "vcc_lo". Anything else names none that matter here.
Registers registers_in(std::string_view operand) {
  Registers named;
  if (operand.starts_with("vcc"))
    return named.set(vcc, operand != "vcc_hi").set(vcc + 1, operand != "vcc_lo");
  if (!starts_with_any(operand, {"s", "v"})) return named;
  const auto first = number_after(operand, operand.substr(0, has(operand, "[") ? 2 : 1));
  if (!first) return named;
  for (unsigned i = *first; i <= number_after(operand, ":").value_or(*first); ++i)
    named.set(i + (operand[0] == 'v' ? first_vector_register : 0));
  return named;
}

unsigned results_of(std::string_view name) {
  if (starts_with_any(name, {"v_add_co", "v_sub_co", "v_subrev_co", "v_addc_", "v_subb",
                             "v_mad_u64", "v_mad_i64", "v_mad_co_"}))
    return 2;  // the second is the carry
  const bool has_none = starts_with_any(name, {"v_cmpx", "s_cmp", "s_bitcmp", "s_cbranch",
                                               "s_setreg", "s_wait", "s_delay", "s_sendmsg"});
  return has_none ? 0 : 1;
}

struct Instruction {
  std::string_view text;
  std::string_view name;
  Registers written{};
  Registers read{};
  Registers mask{};  ///< Read as a carry or a condition.

  explicit Instruction(std::string_view line) : text(line), name(split(line, " \t").at(0)) {
    // Two operations may be paired with "::".
    const std::size_t pairing = line.find("::");
    add_operation(line.substr(0, pairing));
    if (pairing != std::string_view::npos) add_operation(line.substr(pairing + 2));
  }

  bool is_vector() const { return name.starts_with("v_"); }
  bool is_memory() const {
    return starts_with_any(name, {"global_", "buffer_", "scratch_", "s_load", "s_buffer_load"});
  }
  bool is_scalar() const { return name.starts_with("s_") && !is_memory(); }

 private:
  void add_operation(std::string_view operation) {
    const std::vector<std::string_view> words = split(operation, " \t,");
    for (std::size_t i = 1; i < words.size(); ++i)
      (i <= results_of(words[0]) ? written : read) |= registers_in(words[i]);
    if (words[0] == "v_dual_cndmask_b32") {
      mask.set(vcc);
    } else if (has(words[0], "_co_ci_") || has(words[0], "cndmask")) {
      mask |= registers_in(words.back());
    }
    if (words[0].starts_with("s_cbranch_vcc")) read.set(vcc);
    read |= mask;
  }
};

std::vector<Instruction> instructions_of(std::string_view listing) {
  std::vector<Instruction> all;
  for (const std::string_view line : split(listing, "\n")) all.emplace_back(line);
  return all;
}

const Registers& scalar_registers() {
  static const Registers all = ~Registers() >> first_vector_register;
  return all;
}

std::vector<std::string> reads_within_two_states(const std::vector<Instruction>& code) {
  std::vector<std::string> found;
  std::array<Registers, 2> fresh{};  // written one and two instructions ago
  for (const Instruction& next : code) {
    if (next.is_vector() && (next.read & (fresh[0] | fresh[1])).any())
      found.emplace_back(next.text);
    const bool fills_both = next.name == "s_nop" && number_after(next.text, "s_nop ") > 0U;
    fresh = {next.is_vector() ? next.written & scalar_registers() : Registers(),
             fills_both ? Registers() : fresh[0]};
  }
  return found;
}

/// Writes that a read must still wait for. The hardware counts these three kinds apart.
struct OpenWrites {
  Registers by_scalar, by_vector_to_vcc, by_vector_to_others;

  /// A wait's operand has a zero for each kind that it waits out.
  void wait(std::string_view text) {
    const unsigned counts = number_after(text, "0x", 16).value_or(~0U);
    if ((counts & 1) == 0 || has(text, "sa_sdst(0)")) by_scalar.reset();
    if ((counts & 2) == 0 || has(text, "va_vcc(0)")) by_vector_to_vcc.reset();
    if ((counts & 0xe00) == 0 || has(text, "va_sdst(0)")) by_vector_to_others.reset();
  }

  /// A scalar instruction that reads a vector one's result waits by itself.
  bool is_read_too_soon(const Instruction& reader) {
    bool too_soon = false;
    for (Registers* kind : {&by_scalar, &by_vector_to_vcc, &by_vector_to_others}) {
      if ((reader.read & *kind).none()) continue;
      too_soon = too_soon || reader.is_vector() || kind == &by_scalar;
      kind->reset();
    }
    return too_soon;
  }

  void write(const Instruction& writer, const Registers& at_risk) {
    const Registers both_halves = registers_in("vcc");
    for (Registers* kind : {&by_scalar, &by_vector_to_vcc, &by_vector_to_others})
      *kind &= ~writer.written;
    const Registers open = writer.written & at_risk;
    (writer.is_vector() ? by_vector_to_vcc : by_scalar) |= open & both_halves;
    (writer.is_vector() ? by_vector_to_others : by_scalar) |= open & ~both_halves;
  }
};

/// gfx12 tracks registers in pairs.
Registers whole_pairs(Registers registers) {
  for (unsigned i = 0; i < vcc + 2; i += 2) {
    if (registers[i] || registers[i + 1]) registers.set(i).set(i + 1);
  }
  return registers;
}

void track_reads(const Instruction& next, Registers& at_risk, OpenWrites& open) {
  if (next.is_vector()) {
    at_risk |= whole_pairs(next.read & scalar_registers());
  } else if ((next.read & at_risk & ~registers_in("vcc")).any() || has(next.text, "ttmp")) {
    // LLVM's AMDGPUWaitSGPRHazards takes such a read, of a trap register too, to be a wait.
    open.by_vector_to_others.reset();
  }
  open.write(next, at_risk);
}

void track_masks(const Instruction& next, Registers& at_risk, OpenWrites& open) {
  open.write(next, at_risk);
  // A vector instruction that reads any other scalar register ends the hazard.
  const bool ends_it = next.is_vector() && (next.read & scalar_registers()).any();
  at_risk = (ends_it ? Registers() : at_risk & ~next.written) | next.mask;
}

std::vector<std::string> reads_with_no_wait(const std::vector<Instruction>& code, HazardRule rule) {
  std::vector<std::string> found;
  Registers at_risk;
  OpenWrites open;
  for (const Instruction& next : code) {
    if (next.name == "s_wait_alu" || next.name == "s_waitcnt_depctr") open.wait(next.text);
    const bool falls_through = !starts_with_any(next.name, {"s_branch", "s_endpgm", "s_trap"});
    if (!falls_through || (next.is_memory() && rule == HazardRule::vector_has_read)) open = {};
    if (!falls_through) at_risk.reset();
    if (!next.is_vector() && !next.is_scalar()) continue;
    if (open.is_read_too_soon(next)) found.emplace_back(next.text);
    (rule == HazardRule::vector_has_read ? track_reads : track_masks)(next, at_risk, open);
  }
  return found;
}

unsigned issue_cycles(std::string_view name) {
  if (is_multiply(name)) return 4;
  return name.substr(0, name.find("_e")).ends_with("64") || has(name, "64_e") ? 2 : 1;
}

/// One wave's vector instructions, issued back to back.
class Pipeline {
 public:
  /// "instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(VALU_DEP_1)" makes the next instruction wait
  /// for the second last vector one, and the third from here for the last one before it.
  void declare_delay(std::string_view text) {
    const unsigned skipped = has(text, "NEXT") ? 1 : number_after(text, "SKIP_").value_or(~0U) + 1;
    if (const auto back = number_after(text, "instid0(VALU_DEP_"))
      delays_.emplace(position_, *back);
    if (const auto back = number_after(text, "instid1(VALU_DEP_"))
      delays_.emplace(position_ + skipped, *back);
  }

  /// Returns the cycles for which it stalls.
  u64 issue(const Instruction& next) {
    while (auto delay = delays_.extract(position_)) {
      if (delay.mapped() <= finishes_.size())
        now_ = std::max(now_, finishes_.end()[-int(delay.mapped())]);
    }
    ++position_;
    if (!next.is_vector()) {
      // Memory, LDS and barriers wait for the vector unit, but off its pipeline.
      const bool drains = !next.is_scalar() || next.name == "s_barrier";
      now_ += drains ? 8 : starts_with_any(next.name, {"s_wait", "s_clause"}) ? 0 : 1;
      return 0;
    }
    std::erase_if(results_, [&](const Result& result) { return result.finish <= now_; });
    u64 start = now_;
    for (const Result& result : results_) {
      if ((result.registers & next.read & ~next.mask).any()) start = std::max(start, result.finish);
      if ((result.registers & next.mask).any()) start = std::max(start, result.carry_finish);
    }
    const unsigned cycles = issue_cycles(next.name);
    const u64 finish = start + cycles + latency;
    for (Result& result : results_) result.registers &= ~next.written;
    // A carry is forwarded at once, but for a multiply's.
    results_.push_back({next.written, finish, is_multiply(next.name) ? finish : start + cycles});
    finishes_.push_back(finish);
    return start - std::exchange(now_, start + cycles);
  }

 private:
  static constexpr u64 latency = 4;  // after the cycles of issue, as in Mesa's ACO

  struct Result {
    Registers registers;
    u64 finish;
    u64 carry_finish;
  };

  u64 now_ = 0;
  u64 position_ = 0;
  std::multimap<u64, unsigned> delays_;
  std::vector<Result> results_;
  std::vector<u64> finishes_;
};

}  // namespace

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view one) { return text.starts_with(one); });
}

bool is_multiply(std::string_view mnemonic) {
  return starts_with_any(mnemonic, {"v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32", "v_mad_u64",
                                    "v_mad_i64", "v_mad_co_"});
}

HazardRule hazard_rule(const Target& target, unsigned wave) {
  if (starts_with_any(target.arch, {"gfx94", "gfx95"})) return HazardRule::two_states;
  if (target.arch.starts_with("gfx120")) return HazardRule::vector_has_read;
  return target.arch.starts_with("gfx11") && wave == 64 ? HazardRule::mask_rewritten
                                                        : HazardRule::none;
}

std::vector<std::string> missing_waits(std::string_view listing, HazardRule rule) {
  if (rule == HazardRule::none) return {};
  const std::vector<Instruction> code = instructions_of(listing);
  return rule == HazardRule::two_states ? reads_within_two_states(code)
                                        : reads_with_no_wait(code, rule);
}

VectorCycles vector_cycles(std::string_view listing) {
  VectorCycles cycles;
  Pipeline pipeline;
  for (const Instruction& next : instructions_of(listing)) {
    if (next.name == "s_delay_alu") {
      pipeline.declare_delay(next.text);
      continue;
    }
    cycles.stalls += double(pipeline.issue(next));
    if (is_multiply(next.name)) {
      ++cycles.multiplies;
    } else if (next.is_vector()) {
      cycles.adds += issue_cycles(next.name);
    }
  }
  return cycles;
}

}  // namespace nttforge
