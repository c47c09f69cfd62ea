#include "generator/code/templates.hpp"
#include "tests/support/fixtures.hpp"

namespace nttforge {
namespace {

TEST(Problem, NamesTheCauseOfARefusal) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--modulus 7683 --log-n 1", "7683 is not an odd prime"},
      {"--modulus 3825123056546413051 --log-n 1", "not an odd prime"},  // fools nine witnesses
      {"--modulus 2 --log-n 0", "not an odd prime"},
      {"--log-n 3 --root 281474976710656", "not an element of order 2^3"},
      {"--log-n 3 --root 16777216,16777216", "one root for each modulus"},
      {"--field koalabear --log-n 25", "none above 2^24"},
      {"--field babybear --log-n 27 --ring negacyclic", "needs a root of order 2^28"},
      {"--log-n 30 --op lde --log-blowup 3", "at most 2^32 points"},
      {"--log-n 4 --op lde --log-blowup 4294967295", "at most 2^32 points"},
      {"--log-n 33", "at most 32"},
      {"--log-n -1", "not an unsigned"},
      {"--log-n 4 --shift 0", "shift is zero"},
      {"--modulus 97 --log-n 4 --shift 194", "shift is zero modulo 97"},
      {"--log-n 4 --ring negacyclic --shift 7", "takes no shift"},
      {"--log-n 4 --ring negacyclic --op lde", "cyclic only"},
      {"--log-n 4 --op multiply --order nr", "no shift or order"},
      {"--log-n 4 --op multiply --shift 3", "no shift or order"},
      {"--modulus 97,193 --log-n 4 --layout interleaved", "cannot be interleaved"},
      {"--log-n 4 --batch 0", "at least one"},
      {"--log-n 4 --batch 2 --in-stride 15", "input stride 15 is below 16"},
      {"--log-n 4 --batch 3 --layout interleaved --out-stride 2", "output stride 2 is below 3"},
      {"--log-n 30 --batch 18446744073709551615", "span more than"},
      {"--log-n 4 --word-bits 32", "does not fit"},
      {"--log-n 4 --input-bound 3", "must be 1, 2 or 4"},
      {"--modulus-bits 60 --limbs 129 --log-n 4", "1 to 128 limbs"},
      {"--modulus-bits 12 --limbs 9 --log-n 8", "only 0 primes"},
      {"--field babybear --modulus 97 --log-n 2", "not both"},
      {"--field babybear --convention plonky2 --log-n 2", "for goldilocks only"},
      {"--log-n 4 --log-blowup 2", "need the operation lde"},
      {"--log-n 4 --order rev", "must be one of nn, nr, rn, rr"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(refusal_of([&] { transform_of(entry.first); }), HasSubstr(entry.second))
        << entry.first;
  }
}

TEST(Problem, DefaultRootsAreTheLibraries) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--log-n 32", "1753635133440165772"},
      {"--modulus 18446744069414584321 --log-n 32", "1753635133440165772"},
      {"--convention plonky2 --log-n 32", "7277203076849721926"},
      {"--convention winterfell --log-n 32", "7277203076849721926"},
      {"--field babybear --log-n 27", "440564289"},
      {"--convention risc0 --log-n 27", "137"},
      {"--field koalabear --log-n 24", "1791270792"},
      {"--field bn254 --log-n 28",
       "19103219067921713944291392827692070036145651957329286315305642004821462161904"},
      {"--field bls12-381 --log-n 32",
       "10238227357739495823651030575849232062558860180284477541189508159991286009131"}};
  for (const auto& [flags, root] : cases)
    EXPECT_EQ(transform_of(flags).limbs[0].root.to_string(), root) << flags;
}

TEST(Problem, RootsOfOtherPrimesFollowTheirRules) {
  const PrimeField field(7681);  // its smallest non-residue is 13, its smallest generator 17
  EXPECT_EQ(transform_of("--modulus 7681 --log-n 8").limbs[0].root, field.pow(13, 30));
  EXPECT_EQ(transform_of("--modulus 7681 --log-n 8 --convention lattigo").limbs[0].shift,
            field.pow(17, 15));
  u64 smallest = 2;
  while (!field.has_order(smallest, 9)) ++smallest;
  EXPECT_EQ(transform_of("--modulus 7681 --log-n 8 --ring negacyclic").limbs[0].shift, smallest);
  EXPECT_EQ(transform_of("--modulus 7681 --log-n 8 --convention openfhe").limbs[0].shift, smallest);
}

TEST(Problem, AConventionIsItsFlagsSpelledOut) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"plonky3 --field babybear --op lde",
       "--field babybear --op lde --layout interleaved --lde-from evaluations --order nr --shift "
       "31 --form montgomery"},
      {"plonky3 --op multiply", "--op multiply --layout interleaved"},
      {"plonky3 --op lde --order nn --shift 1",
       "--op lde --layout interleaved --lde-from evaluations"},
      {"plonky2 --op lde", "--op lde --shift 14293326489335486720 --root 16777216"},
      {"winterfell --op lde", "--op lde --shift 7 --root 16777216 --form montgomery"},
      {"arkworks --field bls12-377 --op lde",
       "--field bls12-377 --op lde --shift 22 --form montgomery"},
      {"gnark --field bn254", "--field bn254 --order nr --form montgomery"},
      {"gnark --field koalabear --op inverse",
       "--field koalabear --op inverse --order rn --form montgomery"},
      {"gnark --op lde", "--op lde --order nr --shift 7 --form montgomery"},
      {"risc0", "--field babybear --order rn --root 284861408 --form montgomery"},
      {"risc0 --op inverse",
       "--field babybear --op inverse --order nr --root 284861408 --form montgomery"},
      {"seal --modulus 97", "--modulus 97 --word-bits 64 --ring negacyclic --order nr"},
      {"openfhe --modulus 97 --op inverse",
       "--modulus 97 --word-bits 64 --ring negacyclic --op inverse --order rn"},
      {"seal --modulus 97 --op multiply",
       "--modulus 97 --word-bits 64 --ring negacyclic --op multiply"}};
  const auto meaning = [](const std::string& flags) {
    const Transform transform = transform_of(flags + " --log-n 2 --batch 3");
    return std::tuple{transform.shape.key(), transform.form, transform.limbs[0].root,
                      transform.limbs[0].shift};
  };
  for (const auto& [convention, flags] : cases)
    EXPECT_EQ(meaning("--convention " + convention), meaning(flags)) << convention;
}

TEST(Problem, PrimesOfAWidthAreTheLargestListedSmallestFirst) {
  EXPECT_EQ(ntt_primes(14, 3, 8), (std::vector<u64>{12289, 13313, 15361}));
  EXPECT_EQ(ntt_primes(64, 1, 0), std::vector<u64>{18446744073709551557U});
}

TEST(Problem, BasesOfOneWidthShareTheirTuning) {
  const std::string rest = " --ring negacyclic --log-n 12 --order nr";
  const Transform first = transform_of("--modulus-bits 60 --limbs 4" + rest);
  EXPECT_EQ(first.shape.key(), transform_of("--modulus-bits 59 --limbs 3" + rest).shape.key());
  EXPECT_NE(first.shape.key(), transform_of("--modulus-bits 61 --limbs 4" + rest).shape.key());
}

TEST(Problem, NothingDependsOnTheWidthOfLong) {
  static_assert(Batch(std::uint64_t{1} << 40) == std::uint64_t{1} << 40);
  static_assert(std::is_same_v<decltype(Problem::moduli)::value_type, std::uint64_t>);
  const Transform transform =
      transform_of("--modulus 18446744073709551557 --log-n 2 --batch 5000000000 --in-stride 4097");
  EXPECT_EQ(transform.limbs[0].modulus, 18446744073709551557U);
  EXPECT_EQ(transform.input_bytes(), (4'999'999'999 * 4097 + 4) * 8);
  for (const auto& [file, text] : embedded_templates()) {
    const auto words = split(text, " \n(),;");
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i] == "long") EXPECT_EQ(words.at(++i), "long") << file;
    }
  }
}

}  // namespace
}  // namespace nttforge
