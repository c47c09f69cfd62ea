#include "generator/parallel.hpp"
#include "tests/support/draws.hpp"
#include "tests/support/fixtures.hpp"

namespace nttforge {
namespace {

unsigned setting(const char* variable, unsigned usual) {
  return unsigned(
      parse_count(environment(variable).value_or(std::to_string(usual)), variable, 1'000'000));
}

class RandomDraws : public OnEachDevice {
 protected:
  /// Draw i is seeded by i alone, so a failure can be repeated, and a long run split up.
  void check_draws(unsigned passes) const {
    const unsigned first = setting("NTTFORGE_TEST_SEED", 0);
    const unsigned count = setting("NTTFORGE_TEST_DRAWS", 24);
    const unsigned log_n = setting("NTTFORGE_TEST_LOG_N", on_host() ? 9 : 13) + passes - 1;
    parallel_for(count, 1, [&](u64 index, u64 /*end*/) {
      Draws draws((first + index) * 4 + passes);
      const std::string flags = draws.problem(log_n);
      const Transform transform = transform_of(flags);
      const Schedule schedule =
          draws.schedule(transform.shape, engine().buildable_target(), passes);
      const auto style = (first + index) % 3 == 0 ? CallStyle::items : CallStyle::packed;
      EXPECT_TRUE(is_right(transform, schedule.to_string(), style))
          << name_of(style) << ", seed " << first + index << ": " << flags;
    });
  }
};

TEST_P(RandomDraws, OfOnePassMatchTheDefinition) { check_draws(1); }
TEST_P(RandomDraws, OfTwoPassesMatchTheDefinition) { check_draws(2); }
TEST_P(RandomDraws, OfThreePassesMatchTheDefinition) { check_draws(3); }

// Nothing is left to chance here: each arithmetic meets each operation, form, wave size and number
// of passes.
TEST_P(RandomDraws, OfSchedulesSuitEveryArithmeticAndOperation) {
  std::vector<std::string> fields{"--modulus-bits 32 --word-bits 32",
                                  "--modulus-bits 30 --limbs 2"};
  for (const Field field : values_of<Field>()) fields.push_back("--field " + name_of(field));
  for (unsigned bits = 60; bits <= 64; ++bits)
    fields.push_back(formatted("--modulus-bits {}", bits));
  constexpr std::array operations{"forward", "inverse --shift 5",
                                  "lde --lde-from evaluations --shift 7",
                                  "multiply --ring negacyclic"};
  const Target target = engine().buildable_target();
  const std::vector<unsigned>& waves = target.wave_sizes;
  parallel_for(fields.size() * operations.size(), 1, [&](u64 index, u64 /*end*/) {
    const u64 field = index / operations.size();
    const u64 turn = index + field;
    const Transform transform = transform_of(formatted(
        "{} --log-n 6 --batch 3 --op {}", fields[field], operations.at(index % operations.size())));
    Schedule schedule =
        Draws(index).schedule(transform.shape, engine().buildable_target(), 1 + index % 3);
    for (PassSchedule& pass : schedule.passes) {
      pass.form = ArithmeticForm(turn % 2);
      pass.wave = waves[turn / 2 % waves.size()];
    }
    EXPECT_TRUE(is_right(transform, schedule.to_string()));
  });
}

RUN_ON_EACH_DEVICE(RandomDraws);

}  // namespace
}  // namespace nttforge
