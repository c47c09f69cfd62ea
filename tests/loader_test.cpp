#include "tests/support/fixtures.hpp"
#include "tuning_db/plan_text.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

class Loader : public WithProgram {
 protected:
  static constexpr const char* problem = "--log-n 8 --batch 16";
  static constexpr const char* small_run = "run --arch host --modulus 17 --log-n 2 --in - --out -";

  /// Schedules are told apart by their number of threads.
  void store(const std::string& flags, unsigned threads, const std::string& device,
             Outcome outcome = Outcome::measured) {
    Record record = record_of(flags, formatted("4,4 threads={}", threads), device);
    record.outcome = outcome;
    TuningDb(path("db/gfx90a.db"), TuningDb::Access::write).offer_winner(record);
  }

  std::pair<Source, unsigned> pick(const std::string& arch, const std::string& model) {
    const Settings settings = Settings::of(
        {.database = path("db"), .shipped_plans = false, .warn = [&](const std::string& text) {
           warnings_ += text;
         }});
    const std::vector<Choice> choices =
        StoredPlans(transform_of(problem).shape, Target::named(arch), model, settings)
            .choices(transform_of(problem), settings.warn);
    return choices.empty() ? std::pair{Source::heuristic, 0U}
                           : std::pair{choices[0].source, choices[0].schedule.passes[0].threads};
  }

  Finished run_small() const {
    Finished finished = nttforge(small_run, {}, "1 2 3 4");
    EXPECT_EQ(finished.output, "10\n6\n15\n7\n") << finished.errors;
    return finished;
  }

  /// With a wrapped compiler that logs its runs.
  std::size_t compilations() const { return read_file(path("log")).size(); }
  void log_compilations() {
    write_file(path("log"), "");
    wrap_compiler(formatted("printf x >> {}; compile", path("log")));
  }

  std::string warnings_;
};

TEST_F(Loader, PrefersWhatIsBestFounded) {
  EXPECT_EQ(pick("gfx90a", "104 units").first, Source::heuristic);
  store("--log-n 8 --batch 4096", 512, "104 units");
  EXPECT_EQ(pick("gfx90a", "104 units").first, Source::heuristic);
  store(problem, 16, "", Outcome::estimated);
  EXPECT_EQ(pick("gfx90a", "104 units"), std::pair(Source::estimated, 16U));
  store("--log-n 8 --batch 33", 32, "104 units");
  EXPECT_EQ(pick("gfx90a", "104 units"), std::pair(Source::nearest, 32U));
  store("--log-n 8 --batch 9", 64, "110 units");
  EXPECT_EQ(pick("gfx90a", "104 units"), std::pair(Source::measured, 64U));
  store(problem, 128, "104 units");
  EXPECT_EQ(pick("gfx90a:sramecc+:xnack-", "104 units"), std::pair(Source::measured, 128U));
  EXPECT_EQ(pick("gfx90a", "110 units"), std::pair(Source::measured, 64U));
  EXPECT_EQ(pick("gfx942", "104 units").first, Source::heuristic);
  EXPECT_EQ(warnings_, "");
}

TEST_F(Loader, TakesTheUsersPlanBeforeTheShippedOne) {
  Record shipped = shipped_winners("gfx1100").at(0);
  const Transform transform = workload_of(shipped.problem).transform;
  const auto reason = [&] {
    return Engine({.arch = "gfx1100", .database = path("db")}, nullptr).choose(transform).reason;
  };
  EXPECT_THAT(reason(), HasSubstr("the shipped plans: "));
  TuningDb(path("db/gfx1100.db"), TuningDb::Access::write).offer_winner(shipped);
  EXPECT_THAT(reason(), HasSubstr("gfx1100.db: "));
}

TEST_F(Loader, TakesACleanShippedPlanBeforeANoisyOneAsMergeDoes) {
  const Record shipped = shipped_winners("sm_90", "goldilocks forward 2^12 nr").back();
  Record noisy = record_of(shipped.problem, "4,4,4 lds=linear", shipped.device);
  noisy.milliseconds = 0.9;
  noisy.noise = 2;
  noisy.date = "2030-01-01T00:00:00Z";
  TuningDb database(path("db/sm_90.db"), TuningDb::Access::write);
  database.offer_winner(noisy);
  const Transform transform = workload_of(shipped.problem).transform;
  const std::vector<Choice> choices =
      StoredPlans(transform.shape, Target::named("sm_90"), shipped.device,
                  Settings::of({.database = path("db")}))
          .choices(transform);
  EXPECT_EQ(choices.at(0).record, shipped);
  EXPECT_EQ(choices.at(1).record, noisy);
  EXPECT_TRUE(database.offer_winner(shipped));
  EXPECT_FALSE(database.offer_winner(noisy));
}

TEST_F(Loader, PassesOverAPlanThatDoesNotCompileOrLoad) {
  TuningDb(path("db/host.db"), TuningDb::Access::write)
      .offer_winner(record_of("--modulus 17 --log-n 2", "1,1 threads=512 elements=2"));
  for (const std::string fault :
       {R"(source="#error newer compiler")", R"(echo junk > "$3"; exit)"}) {
    std::filesystem::remove_all(path("cache"));
    wrap_compiler(formatted(
        R"(grep -q '^// Schedule: 1,1 threads=512' <<< "$source" && {{ {}; }}; compile)", fault));
    EXPECT_THAT(run_small().errors,
                testing::ContainsRegex("warning: the plan .1,1 threads=512.*is passed over"));
  }
  const std::string forced = "1,1 threads=512 elements=2";
  EXPECT_EQ(nttforge(small_run, {"--schedule", forced}, "1 2 3 4").status, 1);
  EXPECT_THAT(nttforge("db pack --arch host --out", {path("pack")}).output,
              HasSubstr("0 winners and 2 kernels"));
}

TEST_F(Loader, ValidatesAStoredSchedule) {
  store("--log-n 8 --batch 33", 32, "104 units");
  store(problem, 48, "104 units");
  EXPECT_EQ(pick("gfx90a", "104 units"), std::pair(Source::nearest, 32U));
  EXPECT_THAT(warnings_, HasSubstr("threads=48 needs a power of two"));
}

TEST_F(Loader, CompilesNothingInASecondProcessUnlessTheCompilerIsNew) {
  log_compilations();
  run_small();
  EXPECT_EQ(compilations(), 2);
  run_small();
  EXPECT_EQ(compilations(), 2);
  environment_.emplace_back("COMPILER_RELEASE=2");
  run_small();
  EXPECT_EQ(compilations(), 4);
}

TEST_F(Loader, KeepsUsingAWinnerThatIsDueForARetune) {
  wrap_compiler("compile");
  ASSERT_EQ(
      nttforge("tune --arch host --modulus 17 --log-n 2", {"--schedule", "2 elements=4"}).status,
      0);
  EXPECT_THAT(nttforge("db list").output, testing::Not(HasSubstr("retune")));
  environment_.emplace_back("COMPILER_RELEASE=2");
  EXPECT_THAT(nttforge("db list").output, HasSubstr("due for a retune"));
  EXPECT_THAT(nttforge("explain --arch host --modulus 17 --log-n 2").output,
              testing::ContainsRegex("measured .*due for a retune"));
  run_small();
}

TEST_F(Loader, RebuildsATruncatedCacheEntry) {
  run_small();
  for (const auto& entry : std::filesystem::directory_iterator(path("cache/host"))) {
    std::filesystem::resize_file(entry, entry.file_size() / 2);
  }
  EXPECT_THAT(run_small().errors, HasSubstr("is damaged"));
  EXPECT_EQ(run_small().errors, "");
}

TEST_F(Loader, RunsWithNowhereToWrite) {
  std::filesystem::create_directory(path("tmp"));
  environment_ = {"-i", "PATH=" + environment("PATH").value(), "TMPDIR=" + path("tmp")};
  EXPECT_EQ(run_small().errors, "");
  EXPECT_THAT(nttforge("tune --arch host --log-n 2").errors, HasSubstr("nowhere to save"));
  environment_.emplace_back("HOME=/proc/read-only");
  EXPECT_THAT(run_small().errors, HasSubstr("nothing is cached"));
  const Finished tune = nttforge("tune --arch host --log-n 2");
  EXPECT_EQ(tune.status, 1);
  EXPECT_THAT(tune.errors, testing::StartsWith("nttforge: tuning database /proc/read-only"));
  EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));
}

TEST_F(Loader, RunsOnAFullDiskWhereTuningStopsAtOnce) {
  wrap_compiler("compile");
  // A limit on file size fails each write as a full disk does.
  const auto with_full_disk = [&](std::string_view arguments) {
    return in_shell(R"(trap '' XFSZ; (ulimit -f 0; exec "$@") 2>&1 | cat)", arguments);
  };
  const Finished tune = with_full_disk("tune --arch host --log-n 2");
  EXPECT_EQ(tune.status, 1);
  EXPECT_THAT(tune.output, testing::ContainsRegex("^nttforge: tuning database"));

  // The host's code is a file even in memory, so here it is the cache alone that is full.
  std::filesystem::create_directory(path("cache"));
  std::filesystem::create_symlink("/dev/full", path("cache/host"));
  EXPECT_THAT(run_small().errors, HasSubstr("nothing is cached"));
}

TEST_F(Loader, FallsBackOnPortableCodeWhenNewCodeIsWrong) {
  wrap_compiler(
      R"(grep -q '^// Schedule.*form=portable' <<< "$source" || source=${source/a - b + times/b - a + times}; compile)");
  for (int process = 0; process < 2; ++process) {
    EXPECT_THAT(run_small().errors,
                testing::ContainsRegex("wrong result.*portable arithmetic is used"));
  }
  EXPECT_THAT(nttforge("verify --arch host --modulus 17 --log-n 2").output,
              HasSubstr("FAIL  first use"));

  environment_.emplace_back("COMPILER_RELEASE=2");
  wrap_compiler(R"(source=${source/a - b + times/b - a + times}; compile)");
  const Finished hopeless = nttforge(small_run, {}, "1 2 3 4");
  EXPECT_EQ(hopeless.status, 1);
  EXPECT_EQ(hopeless.output, "");
}

}  // namespace
}  // namespace nttforge
