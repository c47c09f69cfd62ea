// Digests of what other libraries gave. tests/data/peers.csv has the source of each.
#include "runtime/digest.hpp"
#include "tests/support/fixtures.hpp"
#include "tools/common/csv.hpp"

namespace nttforge {
namespace {

struct PeerOutput {
  std::string flags;
  std::string digest;  ///< XXH3, 128 bits, of the little-endian words.
};

std::vector<PeerOutput> peer_outputs(unsigned max_log_n) {
  std::vector<PeerOutput> outputs;
  for (const auto& [line, cells, is_unclosed] :
       parse_csv(read_file(NTTFORGE_SOURCE "/tests/data/peers.csv"), ',')) {
    if (line > 1 && problem_of(cells.at(3)).log_n <= max_log_n)
      outputs.push_back({cells.at(3), cells.at(4)});
  }
  return outputs;
}

/// What the peers were given: the outputs of SplitMix64 from the seed 0. A word is one of them
/// modulo its prime. A 256-bit element is four, least significant first, the last divided by 8.
Words peer_input(const Transform& transform) {
  u64 state = 0;
  const auto next = [&] {
    u64 z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  };
  Words words(transform.input().span(), transform.shape.words.bytes);
  for (u64 i = 0; i < words.size(); ++i) {
    Integer value;
    if (transform.shape.words.bytes > 8) {
      value.words = {next(), next(), next(), next() / 8};
    } else {
      value = next() % transform.limbs[i >> transform.shape.log_n].modulus.words[0];
    }
    words.set(i, value);
  }
  return words;
}

std::string digest_of(const Words& words) {
  return digest({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

TEST(Peers, AgreeWithTheReference) {
  const std::vector<PeerOutput> outputs = peer_outputs(16);
  ASSERT_GE(outputs.size(), 20);
  for (const auto& [flags, expected] : outputs) {
    const Transform transform = transform_of(flags);
    EXPECT_EQ(digest_of(reference_output(transform, {peer_input(transform), {}})), expected)
        << flags;
  }
}

using PeersOutputs = OnEachDevice;

TEST_P(PeersOutputs, AreThoseOfTheKernels) {
  for (const auto& [flags, expected] : peer_outputs(on_host() ? 12 : max_log_size)) {
    const Words words = peer_input(transform_of(flags));
    context().queue().execute_host(context().plan(problem_of(flags)),
                                   {.in = words.data(), .out = words.data()});
    EXPECT_EQ(digest_of(words), expected) << flags;
  }
}

RUN_ON_EACH_DEVICE(PeersOutputs);

}  // namespace
}  // namespace nttforge
