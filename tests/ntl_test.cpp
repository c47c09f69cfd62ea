// Against NTL, whose arithmetic nobody here wrote.
#include "tests/support/fixtures.hpp"

#if NTTFORGE_HAS_NTL
#include <NTL/ZZ_pX.h>

#include "generator/math/primes.hpp"
#include "tools/check/edge_values.hpp"

namespace nttforge {
namespace {

NTL::ZZ big(const Integer& value) {
  return NTL::ZZFromBytes(reinterpret_cast<const unsigned char*>(value.words.data()),
                          sizeof value.words);
}

NTL::ZZ_p residue(const Integer& value) { return NTL::conv<NTL::ZZ_p>(big(value)); }

TEST(Ntl, AgreesWithTheBigIntegersThatJudgeTheKernels) {
  std::vector<Integer> moduli{3, 0xfffffffb, 18446744073709551557U};
  for (const Field field : values_of<Field>()) moduli.push_back(named_field(field).modulus);
  for (const Integer& modulus : moduli) {
    const PrimeField field(modulus);
    const NTL::ZZ q = big(modulus);
    ASSERT_TRUE(NTL::ProbPrime(q));
    const std::vector<Integer> values = edge_values({"Word", 32, 0, Integer{} - 1}, modulus);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Integer& a = values[i];
      EXPECT_EQ(NTL::conv<NTL::ZZ>(a.to_string().c_str()), big(a));
      EXPECT_EQ(Integer::parse(a.to_string()), a);
      for (std::size_t j = i % 7; j < values.size(); j += 7) {
        const Integer& b = values[j];
        ASSERT_EQ(big(field.mul(a, b)), big(a) * big(b) % q);
        ASSERT_EQ(big(field.add(a, b)), (big(a) + big(b)) % q);
        ASSERT_EQ(big(field.sub(a, b)), (big(a) - big(b)) % q);
      }
    }
  }
}

TEST(Ntl, AgreesOnWhatIsPrime) {
  for (const u64 start : {u64{0}, pow2(32) - 500, ~u64{0} - 1000}) {
    for (u64 i = 0; i < 1000; ++i)
      EXPECT_EQ(is_prime(start + i), NTL::ProbPrime(big(start + i)) != 0) << start + i;
  }
}

class AgainstNtl : public OnEachDevice {
 protected:
  static constexpr unsigned log_n = 7;

  static std::vector<Integer> random_vector(const Transform& transform, u64 seed) {
    const Operands operands = Operands::random(transform, seed);
    std::vector<Integer> values(operands.in.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = operands.in.get(i);
    return values;
  }

  static NTL::ZZ_pX polynomial(const std::vector<Integer>& coefficients) {
    NTL::ZZ_pX f;
    for (long i = 0; const Integer& coefficient : coefficients)
      NTL::SetCoeff(f, i++, residue(coefficient));
    return f;
  }

  void check_field(const std::string& field) const {
    const std::string flags = formatted("{} --log-n {} ", field, log_n);
    const Transform lde = transform_of(flags + "--op lde --shift 5");
    const NTL::ZZ_pPush modulus(big(lde.limbs[0].modulus));
    const std::vector<Integer> a = random_vector(lde, 1);
    const std::vector<Integer> b = random_vector(lde, 2);

    const std::vector<Integer> values = outputs(problem_of(flags + "--op lde --shift 5"), a);
    std::vector<Integer> even_values;
    for (long k = 0; k < std::ssize(values); ++k) {
      ASSERT_EQ(big(values[k]),
                NTL::rep(NTL::eval(polynomial(a), 5 * NTL::power(residue(lde.limbs[0].root), k))));
      if (k % 2 == 0) even_values.push_back(values[k]);
    }
    EXPECT_EQ(polynomial(outputs(problem_of(flags + "--op inverse --shift 5"), even_values)),
              polynomial(a));

    const NTL::ZZ_pX ring = NTL::ZZ_pX(NTL::INIT_MONO, 1 << log_n) + 1;
    EXPECT_EQ(polynomial(outputs(problem_of(flags + "--op multiply --ring negacyclic"), a, b)),
              polynomial(a) * polynomial(b) % ring);
  }
};

TEST_P(AgainstNtl, EvaluatesInterpolatesAndMultiplies) {
  for (const char* field : {"--field goldilocks", "--field koalabear", "--field bls12-381",
                            "--modulus-bits 60", "--modulus-bits 64"}) {
    SCOPED_TRACE(field);
    check_field(field);
  }
}

RUN_ON_EACH_DEVICE(AgainstNtl);

}  // namespace
}  // namespace nttforge
#else
TEST(Ntl, IsInstalled) { GTEST_SKIP() << "NTL was not found"; }
#endif
