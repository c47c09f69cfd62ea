#include "tools/tune/tuner.hpp"

#include <csignal>
#include <random>

#include "tests/support/fixtures.hpp"

namespace nttforge {
namespace {

using namespace std::chrono_literals;

class Tuning : public WithProgram {
 protected:
  /// A space of six passes, which a sweep exhausts.
  static constexpr const char* six_passes =
      "tune --arch host --modulus 17 --log-n 2 --exhaustive --only threads=32,64,128,256,512,1024 "
      "elements=4 radix=4 wave=0 preload=off evict=off vector=off direct=off lds=padded "
      "twiddles=table";

  std::vector<Record> trials() const {
    return TuningDb(path("db/host.db"), TuningDb::Access::read).trials();
  }
  std::vector<Record> winners() const {
    return TuningDb(path("db/host.db"), TuningDb::Access::read).winners();
  }
};

TEST_F(Tuning, RecordsEachKindOfFailureAndGoesOn) {
  wrap_compiler(R"(
case $(grep '^// Schedule' <<< "$source") in
  *threads=64*) kill -SEGV $PPID ;;
  *threads=128*) source=${source/AWAIT_INPUT();/__builtin_trap();} ;;
  *threads=256*) source=${source/AWAIT_INPUT();/for (volatile int spin = 1; spin;);} ;;
  *threads=512*) source=${source/a - b + times/b - a + times} ;;
  *threads=1024*) source="#error planted" ;;
esac
compile)");
  const Finished finished = nttforge(six_passes, {"--timeout", "8s"});
  std::map<unsigned, Outcome> outcomes;
  for (const Record& trial : trials())
    outcomes[Schedule::parse(trial.schedule).passes[0].threads] = trial.outcome;
  using enum Outcome;
  EXPECT_EQ(outcomes, (std::map<unsigned, Outcome>{{32, measured},
                                                   {64, refused},
                                                   {128, faulted},
                                                   {256, hung},
                                                   {512, wrong},
                                                   {1024, refused}}))
      << finished.errors;
  EXPECT_THAT(finished.errors, HasSubstr("WRONG RESULT"));
  EXPECT_EQ(finished.status, 1);
  ASSERT_EQ(winners().size(), 1);
  EXPECT_THAT(winners()[0].schedule, HasSubstr("threads=32 "));
}

TEST_F(Tuning, SplitsASuiteIntoShardsThatMerge) {
  write_file(path("suite.csv"), "name,flags\nsmall,--modulus 17 --log-n 1..3\n");
  for (const std::string shard : {"0", "1"}) {
    ASSERT_EQ(nttforge("tune --arch host --budget 1h --only threads=32 lds=padded wave=0 "
                       "preload=off direct=off twiddles=table",
                       {"--suite", path("suite.csv"), "--shard", shard + "/2", "--db", path(shard)})
                  .status,
              0);
  }
  ASSERT_EQ(nttforge("db merge", {path("0"), path("1")}).status, 0);
  EXPECT_EQ(winners().size(), 3);
  EXPECT_THAT(nttforge("tune --shard 2/2").errors, HasSubstr("count from 0"));
  EXPECT_THAT(nttforge("tune --only colour=red").errors, HasSubstr("unknown setting 'colour'"));
}

TEST_F(Tuning, WithoutTheCardStoresAnEstimateAndSaysSo) {
  if (nttforge("explain --arch gfx1201 --log-n 1").status != 0)
    GTEST_SKIP() << "hiprtc is not installed";
  const Record measured = record_of("--log-n 6", "3,3 elements=8");
  TuningDb(path("db/gfx1201.db"), TuningDb::Access::write).offer_winner(measured);
  const Finished finished = nttforge("tune --arch gfx1201 --log-n 6 --budget 2s");
  EXPECT_THAT(finished.errors, HasSubstr("Every time is an estimate"));
  EXPECT_THAT(finished.output, HasSubstr("ms estimated"));
  EXPECT_THAT(TuningDb(path("db/gfx1201.db"), TuningDb::Access::read).winners(),
              testing::ElementsAre(measured, testing::Field(&Record::outcome, Outcome::estimated)));
  EXPECT_THAT(nttforge("explain --arch gfx1201 --log-n 6").output,
              HasSubstr("source     measured"));
}

TEST_F(Tuning, CompilesAndReadsNumbersInAFrenchLocale) {
  if (run_process({"localedef", "-i", "fr_FR", "-f", "UTF-8", path("fr_FR.UTF-8")}).status != 0)
    GTEST_SKIP() << "the locale cannot be built";
  setenv("LOCPATH", path("").c_str(), 1);
  const std::locale before = std::locale::global(std::locale("fr_FR.UTF-8"));
  ASSERT_EQ(std::to_string(0.5), "0,500000");
  const Transform transform = transform_of("--log-n 12 --field bn254");
  const auto source = [&] {
    return plan_kernels(transform.shape, Target::named("sm_90"),
                        Engine(test_options("sm_90"), nullptr).choose(transform).schedule)[0]
        .source;
  };
  const std::string french = source();
  Record record = record_of("--log-n 4", "4");
  record.milliseconds = 1234.5;
  TuningDb(path("db/host.db"), TuningDb::Access::write).offer_winner(record);
  EXPECT_EQ(winners(), std::vector{record});
  EXPECT_NO_THROW(Context({.arch = "host", .database = path("db"), .cache = path("cache")})
                      .plan({.log_n = 12}));
  std::locale::global(before);
  EXPECT_EQ(french, source());
}

/// Stands in for the device, so that a test can say what each schedule takes.
class ScriptedJudge final : public Judge {
 public:
  std::function<Verdict(const PassSchedule&)> script;

  void open(const Workload& /*workload*/) override {}
  Verdict judge(const Candidate& candidate, double /*best*/) override {
    return script(candidate.schedule.passes[0]);
  }
};

TEST_F(Tuning, NeverLetsANoisyResultDisplaceACleanOne) {
  Engine engine({.arch = "host", .database = path("db"), .cache = path("cache")},
                Engine::DeviceUse::required);
  TuningDb database(path("db/host.db"), TuningDb::Access::write);
  const Record clean =
      record_of("--modulus 17 --log-n 1", "1 threads=32 elements=2", engine.model());
  database.offer_winner(clean);
  CompilePool pool(command_line("compile-worker --arch host"), 2, 60s);
  ScriptedJudge judge;
  const Tuner tuner{engine, pool, judge, database};
  const auto tune_with_noise = [&](double noise) {
    judge.script = [&](const PassSchedule& pass) {
      return Verdict{Outcome::measured, pass.threads == 64 ? 0.5 : 0.9, noise};
    };
    return tuner.tune(workload_of(clean.problem), Clock::now() + 1h);
  };
  EXPECT_FALSE(tune_with_noise(0.25).stored);
  EXPECT_EQ(winners(), std::vector{clean});
  EXPECT_TRUE(tune_with_noise(0.001).stored);
  EXPECT_THAT(winners().at(0).schedule, HasSubstr("threads=64 "));
}

TEST_F(Tuning, LosesNoFinishedTrialToAHundredKills) {
  // Every run takes another batch or resumes one. The same few kernels serve all, and compile once.
  const std::string tune =
      "tune --arch host --modulus 17 --log-n 2 --exhaustive --verbose --jobs 1";
  wrap_compiler(formatted(R"(key={}/$(md5sum <<< "$source" | cut -c-32)
[ -e $key ] || {{ (compile) && cp "$3" $key.$$ && mv $key.$$ $key; }}
cp $key "$3")",
                          path("")));
  environment_.push_back("TMPDIR=" + path(""));
  std::mt19937 random(1);
  std::size_t saved = 0;
  for (int kill = 0; kill < 100; ++kill) {
    const auto log = FileDescriptor::in_memory();
    const auto reported = [&] { return std::ranges::count(read_file(log.path()), '\n') > 0; };
    Process tuner(command_line(formatted("{} --batch {}", tune, 100 + kill % 50)), log.get(),
                  log.get(), log.get());
    for (int wait = 0; wait < 2000 && kill % 4 != 0 &&
                       read_file(log.path()).find("trial 1,") == std::string::npos;
         ++wait)
      std::this_thread::sleep_for(5ms);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 40'000));
    tuner.kill();
    ASSERT_EQ(tuner.wait(), 128 + SIGKILL) << read_file(log.path());
    if (!reported()) continue;

    const TuningDb database(path("db/host.db"), TuningDb::Access::read);
    database.check_integrity();
    std::multiset<std::string> schedules;
    const std::vector<Record> all = database.trials();
    ASSERT_GE(all.size(), saved);
    for (std::size_t i = saved; i < all.size(); ++i) schedules.insert(all[i].schedule);
    const std::string output = read_file(log.path());
    for (const std::string_view line : split(output, "\n")) {
      const std::size_t at = line.find("measured for ");
      if (at != std::string_view::npos)
        EXPECT_TRUE(schedules.contains(std::string(line.substr(at + 13)))) << line;
    }
    saved = all.size();
  }
  // No run repeated a clean trial of the one before it.
  std::set<std::pair<std::string, std::string>> clean;
  for (const Record& trial : trials()) {
    EXPECT_FALSE(clean.contains({trial.problem, trial.schedule})) << trial.schedule;
    if (!trial.is_noisy()) clean.emplace(trial.problem, trial.schedule);
  }
  EXPECT_GE(saved, 75);
}

}  // namespace
}  // namespace nttforge
