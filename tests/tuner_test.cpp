#include "tools/tune/tuner.hpp"

#include <csignal>
#include <random>

#include "tests/support/counting_device.hpp"
#include "tools/common/staleness.hpp"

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

TEST_F(Tuning, HoldsNoTroubleOfTheMachinesAgainstACandidate) {
  const std::vector<std::string> healthy = environment_;
  const auto expect_no_verdict = [&](const std::string& cause) {
    const Finished finished = nttforge(six_passes);
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.errors, HasSubstr(cause));
    EXPECT_THAT(trials(), testing::Each(testing::Property(&Record::has_time, true)));
    EXPECT_THAT(winners(), testing::IsEmpty());
    environment_ = healthy;
  };
  // In each of these the judge's own kernels are fine, so that it is the candidates that meet it.
  const auto for_passes = [&](const std::string& trouble) {
    wrap_compiler(
        formatted(R"(grep -q '^// Schedule' <<< "$source" && {{ {}; }}; compile)", trouble));
  };
  for_passes("echo 'fatal error: No space left on device' >&2; exit 1");
  expect_no_verdict("no candidate's fault");
  for_passes("kill -KILL $PPID");
  expect_no_verdict("stopped by signal 9");
  wrap_compiler(
      R"(grep -q compile-worker /proc/$PPID/cmdline && { echo 'error: broken' >&2; exit 1; }; compile)");
  expect_no_verdict("no candidate's fault");
  environment_.push_back("TMPDIR=" + path("missing"));
  expect_no_verdict("cannot create the folder");
}

TEST_F(Tuning, WithoutTheCardBansNothingForAMissingTemporaryFolder) {
  if (nttforge("explain --arch gfx1100 --log-n 1").status != 0)
    GTEST_SKIP() << "hiprtc is not installed";
  environment_.push_back("TMPDIR=" + path("missing"));
  const std::string tune = "tune --log-n 12 --batch 4096 --order nr --arch ";
  EXPECT_THAT(nttforge(tune + "gfx90a").errors, HasSubstr("no candidate's fault"));
  EXPECT_THAT(TuningDb(path("db/gfx90a.db"), TuningDb::Access::read).trials(), testing::IsEmpty());

  // Here the check of the compiler's waits comes first.
  EXPECT_THAT(nttforge(tune + "gfx1100").errors, HasSubstr("TMPDIR"));
  EXPECT_FALSE(std::filesystem::exists(path("db/gfx1100.db")));
}

TEST_F(Tuning, GivesAPassingFailureASecondChanceAndRetriesStoredOnes) {
  wrap_compiler(formatted(R"(
case $(grep '^// Schedule' <<< "$source") in
  *threads=64*) mkdir {0}/once 2>/dev/null && kill -SEGV $PPID ;;
  *threads=128*) source="#include <sys/stat.h>
${{source/AWAIT_INPUT();/if (mkdir(\"{0}/faulted\", 0777) == 0) __builtin_trap();}}" ;;
  *threads=256*) [ -e {0}/mended ] || source="#error planted" ;;
esac
compile)",
                          path("")));
  const auto failures = [&] { return std::ranges::count(trials(), false, &Record::has_time); };
  ASSERT_EQ(nttforge(six_passes).status, 0);
  EXPECT_TRUE(std::filesystem::exists(path("once")) && std::filesystem::exists(path("faulted")));
  EXPECT_EQ(failures(), 1);

  write_file(path("mended"), "");
  ASSERT_EQ(nttforge(six_passes).status, 0);
  EXPECT_EQ(failures(), 1);
  EXPECT_THAT(trials(), testing::Contains(testing::AllOf(
                            testing::Field(&Record::schedule, HasSubstr("threads=256")),
                            testing::Property(&Record::has_time, true))));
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
  if (nttforge("explain --arch gfx1151 --log-n 1").status != 0)
    GTEST_SKIP() << "hiprtc is not installed";
  const Record measured = record_of("--log-n 6", "3,3 elements=8");
  TuningDb(path("db/gfx1151.db"), TuningDb::Access::write).offer_winner(measured);
  const Finished finished = nttforge("tune --arch gfx1151 --log-n 6 --budget 2s");
  EXPECT_THAT(finished.errors, HasSubstr("Every time is an estimate"));
  EXPECT_THAT(finished.output, HasSubstr("ms estimated"));
  EXPECT_THAT(TuningDb(path("db/gfx1151.db"), TuningDb::Access::read).winners(),
              testing::ElementsAre(measured, testing::Field(&Record::outcome, Outcome::estimated)));
  EXPECT_THAT(nttforge("explain --arch gfx1151 --log-n 6").output,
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
    return pass_kernels(transform.shape, Target::named("sm_90"),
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

class ScriptedTuning : public Tuning {
 protected:
  static constexpr const char* problem = "--modulus 17 --log-n 1";

  TuneResult tune(const std::string& forced = "") {
    const Tuner tuner{engine_, pool_, judge_, database_, {}, forced};
    return tuner.tune(workload_of(problem), Clock::now() + 1h);
  }

  /// With 64 threads a pass takes 0.5 ms, and otherwise 0.9.
  void script_times(double noise) {
    judge_.script = [noise](const PassSchedule& pass) {
      return Verdict{Outcome::measured, pass.threads == 64 ? 0.5 : 0.9, noise};
    };
  }

  Engine engine_{{.arch = "host", .database = path("db"), .cache = path("cache")},
                 Engine::DeviceUse::required};
  TuningDb database_{path("db/host.db"), TuningDb::Access::write};
  CompilePool pool_{command_line("compile-worker --arch host"), engine_.target(), 2, 60s};
  ScriptedJudge judge_;
};

TEST_F(ScriptedTuning, NeverLetsANoisyResultDisplaceACleanOne) {
  const Record clean = record_of(problem, "1 threads=32 elements=2", engine_.model());
  database_.offer_winner(clean);
  script_times(0.25);
  EXPECT_FALSE(tune().stored);
  EXPECT_EQ(winners(), std::vector{clean});
  script_times(0.001);
  EXPECT_TRUE(tune().stored);
  EXPECT_THAT(winners().at(0).schedule, HasSubstr("threads=64 "));
}

TEST_F(ScriptedTuning, TimesTheStoredWinnerAgainBeforeItIsDisplaced) {
  const Record held = record_of(problem, "1 threads=64 elements=2", engine_.model());
  database_.offer_winner(held);  // older, and at 1 ms slower than any of today's
  script_times(0);
  EXPECT_FALSE(tune("1 threads=32 elements=2").stored);
  EXPECT_EQ(winners(), std::vector{held});
}

TEST_F(ScriptedTuning, SkipsACandidateThatDoesNotFitWithNoVerdict) {
  judge_.script = [](const PassSchedule& pass) {
    if (pass.threads == 64) throw OutOfMemory("another program has the memory");
    return Verdict{Outcome::measured, 1};
  };
  EXPECT_TRUE(tune().stored);
  EXPECT_THAT(trials(), testing::Each(testing::Property(&Record::has_time, true)));
  EXPECT_THROW(tune("1 threads=64 elements=2"), OutOfMemory);
}

TEST_F(ScriptedTuning, ResumesOnlyTrialsOfTheCodeThatItWouldEmitNow) {
  script_times(0);
  tune();
  std::vector<Record> stored = trials();
  ASSERT_GE(stored.size(), 3);
  database_.prune_trials([](const Record&) { return false; });
  // Another generator gave the first other code, and the second the same.
  stored[0].kernels = R"([[0,0,0,"0123456789ab"]])";
  stored[1].toolchain.replace(0, stored[1].toolchain.find(';'), "nttforge 0.0.0");
  database_.add_trial(stored[0]);
  database_.add_trial(stored[1]);
  EXPECT_EQ(tune().resumed, 1);
  Staleness staleness(engine_);
  EXPECT_TRUE(staleness.is_stale(stored[0]));
  EXPECT_FALSE(staleness.is_stale(stored[1]));
}

/// The CPU, whose timer is that of a card with a power cap: it slows down by a tenth once it has
/// worked for 20 ms more than it has rested.
class CappedDevice final : public CountingDevice {
 public:
  using CountingDevice::CountingDevice;

  std::vector<double> time(Stream /*stream*/, unsigned count, const Sample& /*sample*/) override {
    constexpr auto sample_time = 5ms;
    heat_ = std::max<Clock::duration>(heat_ - (Clock::now() - idle_since_) * 3 / 2, 0s);
    std::vector<double> times;
    for (; times.size() < count; heat_ += sample_time) times.push_back(heat_ > 20ms ? 110 : 100);
    std::this_thread::sleep_for(count * sample_time);
    idle_since_ = Clock::now();
    return times;
  }

 private:
  Clock::duration heat_{};
  Clock::time_point idle_since_ = Clock::now();
};

/// A judge on `device`, with a candidate for it.
struct SmallTrial {
  explicit SmallTrial(std::shared_ptr<Device> device)
      : engine(test_options("host"), std::move(device)) {
    const Kernel kernel =
        pass_kernels(workload.transform.shape, engine.target(), candidate.schedule)[0];
    candidate.kernels = {{kernel, engine.code(kernel).bytes}};
    judge->open(workload);
  }

  Engine engine;
  Workload workload = workload_of("--modulus 17 --log-n 1");
  Candidate candidate{Schedule::parse("1 threads=32 elements=2"), {}};
  std::unique_ptr<Judge> judge = device_judge(engine);
};

TEST(Finals, AreTimedAtTheClockThatTrialsHad) {
  const SmallTrial trial(std::make_shared<CappedDevice>(open_device(*find_device("host", 0))));
  const Verdict verdict = trial.judge->compare({trial.candidate})[0];
  EXPECT_EQ(verdict.milliseconds, 100);
  EXPECT_EQ(verdict.noise, 0);
}

/// Its timer gives these times, and then the last one for ever.
class ScriptedDevice final : public CountingDevice {
 public:
  using CountingDevice::CountingDevice;
  std::deque<double> times;

  std::vector<double> time(Stream /*stream*/, unsigned count, const Sample& /*sample*/) override {
    std::vector<double> given;
    while (given.size() < count) {
      given.push_back(times.front());
      if (times.size() > 1) times.pop_front();
    }
    return given;
  }
};

TEST(Trials, AreNotDroppedForOneSlowSample) {
  const auto device = std::make_shared<ScriptedDevice>(open_device(*find_device("host", 0)));
  SmallTrial trial(device);
  device->times = {900, 90};
  EXPECT_EQ(trial.judge->judge(trial.candidate, 100).milliseconds, 90);
  device->times = {900, 800, 90};
  EXPECT_EQ(trial.judge->judge(trial.candidate, 100).milliseconds, 800);
}

TEST_F(Tuning, SaysWhenItsResultIsNoisy) {
  // Each launch sleeps for another time.
  wrap_compiler(R"(source="#include <unistd.h>
${source/AWAIT_INPUT();/static int calls; if (THREAD == 0) usleep((1 + ++calls % 4) * 9000);}"; compile)");
  EXPECT_THAT(
      nttforge("tune --arch host --modulus 17 --log-n 2", {"--schedule", "2 elements=4"}).errors,
      HasSubstr("its times scatter by"));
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
