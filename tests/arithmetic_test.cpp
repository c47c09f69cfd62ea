#include "tests/support/fixtures.hpp"
#include "tools/check/edge_values.hpp"

namespace nttforge {
namespace {

class FieldArithmetic : public OnEachDevice {
 protected:
  /// The CPU has no form of its own, and runs AMD's.
  Target target() const {
    Target own = engine().target();
    if (on_host()) own.native_form = "amd";
    return own;
  }

  /// The first broken contract, once `original` in the field's source has become `planted`.
  std::optional<std::string> broken_contract(const std::string& flags, ArithmeticForm form,
                                             unsigned wave, const std::string& original = {},
                                             const std::string& planted = {}) const {
    const Transform transform = transform_of(flags + " --log-n 0");
    const PrimeField field(transform.limbs[0].modulus);
    const std::vector<Contract> contracts =
        transform.shape.words.contracts(transform.shape.words, field);
    Kernel kernel = contract_kernel(transform.shape.words, target(), contracts, form, wave);
    kernel.source.replace(kernel.source.find(original), original.size(), planted);
    return find_broken_contract(engine(), kernel, field, contracts);
  }

  void expect_sound(const std::string& flags) const {
    EXPECT_EQ(broken_contract(flags, ArithmeticForm::portable, 0), std::nullopt) << flags;
    if (on_host() && flags.starts_with("--modulus")) return;  // AMD's words are the portable ones
    for (const unsigned wave :
         on_host() ? std::vector{0U} : engine().buildable_target().wave_sizes) {
      EXPECT_EQ(broken_contract(flags, ArithmeticForm::native, wave), std::nullopt)
          << flags << ", native, wave " << wave;
    }
  }
};

TEST_P(FieldArithmetic, NamedFieldsHoldOnEdgeValues) {
  for (const Field field : values_of<Field>()) expect_sound("--field " + name_of(field));
}

TEST_P(FieldArithmetic, EachWordClassHoldsOnEdgeValues) {
  for (const unsigned bits : {12, 30, 31, 32})
    expect_sound(formatted("--modulus-bits {} --word-bits 32", bits));
  for (const unsigned bits : {12, 33, 60, 61, 62, 63, 64})
    expect_sound(formatted("--modulus-bits {} --word-bits 64", bits));
}

TEST_P(FieldArithmetic, FoldingHoldsUpToItsFarthestPrimes) {
  const std::map<u64, unsigned> slack_by_prime{{1152921504472629263, 1},
                                               {1152921504338411609, 2},
                                               {1099511627563, 2},
                                               {1152921504338411519, 0}};
  for (const auto& [prime, slack] : slack_by_prime) {
    EXPECT_EQ(WordClass::of({prime}, 8).fold_slack, slack) << prime;
    expect_sound(formatted("--modulus {}", prime));
  }
}

// Each of these is wrong so rarely, or so far from the last digit, that it tests the tests.
TEST_P(FieldArithmetic, APlantedMissingCarryIsCaught) {
  struct Fault {
    std::string dialect, flags, original, planted;
  };
  const std::vector<Fault> faults{
      {"portable", "--field goldilocks", "a.high - b.high - (low < taken)",
       "a.high - b.high - (low < taken && b.middle != 0)"},
      {"portable", "--field goldilocks", "join(sum + carry, a.low)", "join(sum, a.low)"},
      {"portable", "--field bn254", "b.digit[i] + high_half(carry)",
       "b.digit[i] + (a.digit[i] == ~0u ? 0 : high_half(carry))"},
      {"amd", "--field goldilocks", "const u32 middle = sum + carry", "const u32 middle = sum"},
      {"amd", "--field goldilocks", "sub_borrow(a.high, 0, borrow), a.middle", "a.high, a.middle"},
      {"amd", "--field bn254", "sum[j] = add_carry(sum[j], 0, carry)", "carry = 0"},
      {"ptx", "--field goldilocks", "subc.u32 %2, %2, %5", "sub.u32 %2, %2, %5"},
      {"ptx", "--field goldilocks", "addc.u32 m2, m2, 0", "add.u32 m2, m2, 0"},
      {"ptx", "--modulus-bits 61", "addc.u32 m2, 0, 0", "add.u32 m2, 0, 0"},
      {"ptx", "--modulus-bits 60", "addc.u32 h1, h1, 0", "add.u32 h1, h1, 0"},
      {"ptx", "--field bls12-381", "addc.u32 %8, %8, 0", "add.u32 %8, %8, 0"}};
  for (const auto& [dialect, flags, original, planted] : faults) {
    if (dialect != "portable" && dialect != target().native_form) continue;
    const auto form = dialect == "portable" ? ArithmeticForm::portable : ArithmeticForm::native;
    EXPECT_NE(broken_contract(flags, form, 0, original, planted), std::nullopt) << planted;
  }
}

RUN_ON_EACH_DEVICE(FieldArithmetic);

}  // namespace
}  // namespace nttforge
