#include <nlohmann/json.hpp>

#include "generator/math/primes.hpp"
#include "tests/support/fixtures.hpp"

namespace nttforge {
namespace {

using Transforms = OnEachDevice;

TEST_P(Transforms, UseTheRootOfTheirConvention) {
  const std::vector<Integer> ramp{0, 1, 2, 3, 4, 5, 6, 7};
  EXPECT_EQ(outputs({.log_n = 3, .convention = Convention::plonky3}, ramp)[1],
            18445622567621360637U);
  EXPECT_EQ(outputs({.log_n = 3, .convention = Convention::plonky2}, ramp)[1],
            18445613771394122749U);
}

TEST_P(Transforms, MatchPublishedVectors) {
  const auto path = environment("NTTFORGE_KNOWN_ANSWERS");
  if (!path) GTEST_SKIP() << "NTTFORGE_KNOWN_ANSWERS names no file";
  const nlohmann::json vectors = nlohmann::json::parse(read_file(*path));
  ASSERT_FALSE(vectors.empty());
  for (const nlohmann::json& vector : vectors) {
    const auto text = [&](const char* key) { return vector.at(key).get<std::string>(); };
    const auto numbers = [&](const char* key) {
      std::vector<Integer> values;
      for (const std::string number : vector.at(key)) values.push_back(Integer::parse(number));
      return values;
    };
    const NamedField* const named = find_named_field(Integer::parse(text("modulus")));
    const std::string flags = formatted(
        "{} --log-n {} --ring {} --root {} --op {} --order {}{}",
        named != nullptr ? "--field " + name_of(named->id) : "--modulus " + text("modulus"),
        text("log_n"), text("ring"), text("root"), text("direction"),
        text("input_order") == "natural" ? 'n' : 'r', text("order") == "natural" ? 'n' : 'r');
    EXPECT_EQ(outputs(problem_of(flags), numbers("input")), numbers("output")) << text("name");

    // Where the vector used its library's own root, the convention alone must give it too.
    const std::string library = text("name").substr(0, text("name").find('_'));
    if (library != "seal" && library != "lattigo" && library != "hexl") continue;
    const std::string usual =
        formatted("--convention {} --modulus {} --log-n {}", library == "hexl" ? "seal" : library,
                  text("modulus"), text("log_n"));
    EXPECT_EQ(outputs(problem_of(usual), numbers("input")), numbers("output")) << usual;
  }
}

TEST_P(Transforms, OfOneToEightPointsAreRight) {
  for (unsigned log_n = 0; log_n <= 3; ++log_n) {
    for (const char* flags : {"--order nr", "--op inverse --shift 3 --field babybear --batch 5",
                              "--op multiply --ring negacyclic --modulus-bits 61",
                              "--op lde --lde-from evaluations --log-blowup 2 --shift 7 --layout "
                              "interleaved --batch 3"}) {
      EXPECT_TRUE(is_right(transform_of(formatted("--log-n {} {}", log_n, flags))));
    }
  }
}

TEST_P(Transforms, MakeTheirCosetsInALoop) {
  const std::string lde = "--op lde --lde-from evaluations --log-blowup 2 --shift 7 --log-n 9 ";
  for (const char* flags :
       {"--order nr --batch 3", "--convention plonky3 --field babybear --batch 21"}) {
    EXPECT_TRUE(is_right(transform_of(lde + flags),
                         "2,2 threads=64 elements=4 / 2,2,1,1,2,2 threads=128 elements=4 loop / "
                         "2,2 threads=64 elements=4"));
  }
}

TEST_P(Transforms, FetchAheadWithinTheirInput) {
  if (!engine().target().prefetches) GTEST_SKIP() << "this device has no prefetch";
  const std::string basis = "--modulus-bits 30 --limbs 3 --log-n 6 --batch 5 --in-stride 195 ";
  EXPECT_TRUE(is_right(transform_of(basis + "--order nr"), "3,3 threads=16 elements=8 ahead=2"));
  EXPECT_TRUE(
      is_right(transform_of(basis + "--op multiply"), "3,3,3,3 threads=16 elements=8 ahead=1"));
}

TEST_P(Transforms, TakePrimesAtBothEndsOfEveryWidth) {
  for (unsigned bits = 12; bits <= 64; ++bits) {
    u64 lowest = pow2(bits - 1) + 1;
    while (!is_prime(lowest)) lowest += 64;
    for (const u64 prime : {lowest, ntt_primes(bits, 1, 5)[0]}) {
      for (const Op op : {Op::forward, Op::multiply}) {
        EXPECT_TRUE(is_right(Transform::of({.moduli = {prime},
                                            .log_n = 5,
                                            .batch = 9,
                                            .op = op,
                                            .ring = Ring::negacyclic,
                                            .input_bound = 4})))
            << prime;
      }
    }
  }
}

TEST_P(Transforms, TakeTheLargestBasisOfMixedWidths) {
  std::vector<u64> basis;
  for (const unsigned bits : {20, 36, 50, 61}) append(basis, ntt_primes(bits, max_limbs / 4, 6));
  EXPECT_TRUE(is_right(Transform::of({.moduli = basis,
                                      .log_n = 6,
                                      .batch = 2,
                                      .input_bound = 4,
                                      .convention = Convention::seal})));
}

TEST_P(Transforms, TakeRowMajorMatricesOfOddWidth) {
  for (const char* width : {"--batch 3", "--batch 157 --in-stride 160 --out-stride 161"}) {
    EXPECT_TRUE(is_right(
        transform_of(formatted("--log-n 7 --op lde --shift 7 --layout interleaved {}", width)),
        "4 threads=64 / 3 elements=8"));
  }
}

TEST_P(Transforms, TakeTwoTablesForThetaWhenItHasManyBits) {
  EXPECT_TRUE(is_right(transform_of("--log-n 15 --op lde --log-blowup 2 --shift 7"),
                       "4,3 threads=64 / 3,3r,2r threads=32 elements=8"));
}

// The orders, directions and shifts, at sizes where one pass turns into two and three.
using MediumTransforms = OnEachDevice;

TEST_P(MediumTransforms, AreRightInEveryOrderWithAndWithoutACoset) {
  constexpr std::array sizes{10U, 12U, 14U, 15U, 17U, 20U};
  unsigned turn = 0;
  for (const Order order : values_of<Order>()) {
    for (const Op op : {Op::forward, Op::inverse}) {
      for (const u64 shift : {1, 7}) {
        // The CPU gives each combination one size, and each size several combinations.
        for (const unsigned log_n : sizes) {
          if (on_host() && log_n != sizes.at(turn % sizes.size())) continue;
          EXPECT_TRUE(
              is_right(Transform::of({.log_n = log_n, .op = op, .order = order, .shift = shift})));
        }
        ++turn;
      }
    }
  }
}

class HugeBatches : public OnEachDevice {
 protected:
  /// Runs in place on zeros but for the last transform, which it checks.
  void check_last_transform(const std::string& flags, u64 batch) const {
    const Transform one = transform_of(flags);
    const u64 bytes = one.input_bytes();
    if (on_host() || engine().device()->free_bytes() < batch * bytes + pow2(30))
      GTEST_SKIP() << "it needs a GPU with more memory";
    const Buffer data = context().allocate(batch * bytes);
    void* const last = static_cast<std::byte*>(data.data()) + (batch - 1) * bytes;
    const Operands operands = Operands::random(one, 5);
    Queue queue = context().queue();
    engine().device()->fill(nullptr, data.data(), 0, data.size());
    queue.upload(last, operands.in.data(), bytes);
    queue.execute(context().plan(problem_of(formatted("{} --batch {}", flags, batch))),
                  {.in = data.data(), .out = data.data()});
    const Words result(operands.in.size(), one.shape.words.bytes);
    queue.download(result.data(), last, bytes);
    EXPECT_TRUE(result == reference_output(one, operands));
    EXPECT_FALSE(result == operands.in);
  }
};

TEST_P(HugeBatches, ReachPastTwoToThe32Elements) {
  check_last_transform("--field babybear --log-n 20 --order nr", 4097);
}

TEST_P(HugeBatches, ReachPastTwoToThe32Threads) {
  check_last_transform("--field babybear --log-n 1", pow2(32) + 3);
}

TEST_P(HugeBatches, ReachPastTheLimitOfAGridsRows) {
  if (on_host()) GTEST_SKIP() << "the CPU has no such limit";
  EXPECT_TRUE(is_right(
      transform_of("--modulus 8380417 --ring negacyclic --log-n 8 --batch 65539 --order nr")));
}

RUN_ON_EACH_DEVICE(Transforms);
RUN_ON_EACH_DEVICE(MediumTransforms);
RUN_ON_EACH_DEVICE(HugeBatches);

}  // namespace
}  // namespace nttforge
