#include <SQLiteCpp/SQLiteCpp.h>

#include <future>

#include "tests/support/fixtures.hpp"
#include "tools/db/entry_checker.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

class Databases : public WithProgram {
 protected:
  using Access = TuningDb::Access;

  std::string file(const std::string& folder = "db") const { return path(folder + "/host.db"); }
  std::vector<Record> winners(const std::string& folder = "db") const {
    return TuningDb(file(folder), Access::read).winners();
  }

  Record sample_ = record_of("--log-n 4", "2,2 elements=4");
};

// Every released format has a sample here, which is never changed.
TEST_F(Databases, OfEveryReleasedFormatOpenWhole) {
  for (int version = 1; version <= TuningDb::format_version; ++version) {
    const std::string sample = formatted("{}/tests/data/format{}", NTTFORGE_SOURCE, version);
    std::filesystem::create_directories(path("db"));
    overwrite(path("db/sm_90.db"), read_file(sample + "/sm_90.db"));
    EXPECT_EQ(nttforge("db export --trials").output, read_file(sample + "/records.jsonl"));
    EXPECT_FALSE(TuningDb(path("db/sm_90.db"), Access::write).source_digests().empty());
    EXPECT_EQ(nttforge("db export --trials").output, read_file(sample + "/records.jsonl"));
    EXPECT_EQ(nttforge("db check").status, 0);
    EXPECT_EQ(TuningDb(path("db/sm_90.db"), Access::read).probes("a card").size(),
              version < 2 ? 0 : 1);
  }
}

TEST_F(Databases, OfAnotherProgramOrALaterFormatAreLeftAlone) {
  std::filesystem::create_directories(path("db"));
  SQLite::Database(file(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec("CREATE TABLE recipes (name)");
  EXPECT_THAT(refusal_of<Error>([&] { TuningDb(file(), Access::write); }),
              HasSubstr("another program's"));
  TuningDb(file("new"), Access::write).offer_winner(sample_);
  SQLite::Database(file("new"), SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 99");
  const std::string before = read_file(file("new"));
  EXPECT_THAT(refusal_of<Error>([&] { TuningDb(file("new"), Access::write); }),
              HasSubstr("has format 99"));
  EXPECT_EQ(read_file(file("new")), before);
}

TEST_F(Databases, LoseNoPlanToThirtyTwoWriters) {
  std::vector<std::future<Finished>> writers;
  for (int writer = 0; writer < 32; ++writer) {
    Record own = sample_;
    own.device = formatted("card '{}; DROP TABLE winners; --", writer);
    Record contested = sample_;
    contested.milliseconds = 1 + (writer + 9) % 32;
    const std::string text =
        plan_text({{"host", false, own}, {"host", false, contested}, {"host", true, own}});
    writers.push_back(
        std::async(std::launch::async, [this, text] { return nttforge("db import -", {}, text); }));
  }
  for (auto& writer : writers) EXPECT_EQ(writer.get().errors, "");
  EXPECT_EQ(winners().size(), 33);
  EXPECT_THAT(winners(), testing::Contains(sample_));
  EXPECT_EQ(TuningDb(file(), Access::read).trials().size(), 32);
}

TEST_F(Databases, LockedForeverCostABoundedWait) {
  TuningDb(file(), Access::write).offer_winner(sample_);
  SQLite::Database holder(file(), SQLite::OPEN_READWRITE);
  holder.exec("BEGIN EXCLUSIVE");
  const Finished run =
      nttforge("run --arch host --modulus 17 --log-n 2 --in - --out -", {}, "1 2 3 4");
  EXPECT_EQ(run.output, "10\n6\n15\n7\n");
  EXPECT_THAT(run.errors, HasSubstr("locked"));
  const Finished tune = nttforge("tune --arch host --log-n 4");
  EXPECT_EQ(tune.status, 1);
  EXPECT_THAT(tune.errors, HasSubstr("locked"));
}

// A write-ahead log needs shared memory, which network file systems do not give.
TEST_F(Databases, AreOnePlainFileWithARollbackJournal) {
  TuningDb(file(), Access::write).offer_winner(sample_);
  EXPECT_EQ(SQLite::Database(file()).execAndGet("PRAGMA journal_mode").getString(), "delete");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path("db")), {}), 1);
}

TEST_F(Databases, ThatAreTruncatedWarnAndAreNeverOverwritten) {
  TuningDb(file(), Access::write).offer_winner(sample_);
  const std::string whole = read_file(file());
  for (const std::size_t size : {std::size_t{40}, whole.size() / 2, whole.size() - 4096}) {
    overwrite(file(), whole.substr(0, size));
    const Finished verified = nttforge("verify --arch host --modulus 17 --log-n 4");
    EXPECT_EQ(verified.status, 0);
    EXPECT_THAT(verified.errors, HasSubstr("warning: tuning database"));
    EXPECT_EQ(nttforge("tune --arch host --log-n 4").status, 1);
    EXPECT_EQ(nttforge("db import -", {}, plan_text({{"host", false, sample_}})).status, 1);
    EXPECT_EQ(nttforge("db check").status, 1);
    EXPECT_EQ(read_file(file()), whole.substr(0, size));
  }
}

TEST_F(Databases, ExportSortedTextThatImportsUnchanged) {
  const Record other = record_of("--log-n 3 --field babybear", "3 elements=8", "a \"card\"\n");
  TuningDb database(file(), Access::write);
  database.offer_winner(other);
  database.offer_winner(sample_);
  database.add_trial(other);
  const std::string text = nttforge("db export --trials").output;
  ASSERT_EQ(split(text, "\n").size(), 3);
  EXPECT_THAT(std::string(split(text, "\n")[0]), HasSubstr("goldilocks"));

  const std::string as_windows_saves_it =
      formatted("\xef\xbb\xbf{}\r\n", fmt::join(split(text, "\n"), "\r\n\r\n"));
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_EQ(nttforge("db import - --db", {path("copy")}, as_windows_saves_it).status, 0);
    EXPECT_EQ(nttforge("db export --trials --db", {path("copy")}).output, text);
  }
}

TEST_F(Databases, ImportNothingFromAFileWithOneBadRecord) {
  Record bad = sample_;
  bad.schedule = "4,4";
  const std::string good = plan_text({{"host", false, sample_}});
  EXPECT_THAT(nttforge("db import -", {}, good + plan_text({{"host", false, bad}})).errors,
              HasSubstr("add up to 8 bits"));
  EXPECT_THAT(nttforge("db import -", {}, good + "{\"arch\": 3").errors, HasSubstr("line 2"));
  EXPECT_THAT(nttforge("db import -", {}, plan_text({{"../host", false, sample_}})).errors,
              HasSubstr("unknown architecture"));
  EXPECT_FALSE(std::filesystem::exists(file()));
}

TEST(EntryChecks, RememberProblemsAndPassesWithoutMixingThemUp) {
  EntryChecker checker;
  const Record good =
      record_of("--modulus-bits 60 --limbs 32 --ring negacyclic --log-n 16", "4,4+4,4");
  Record other_bucket = good;
  ++other_bucket.bucket;
  Record twice = good;
  twice.schedule += " / " + good.schedule;
  for (int trial = 0; trial < 10'000; ++trial) checker.check({"sm_90", true, good});
  EXPECT_THAT(refusal_of([&] { checker.check({"gfx942", true, good}); }), HasSubstr("need a slab"));
  EXPECT_THAT(refusal_of([&] {
                checker.check({"sm_90", true, other_bucket});
              }),
              HasSubstr("bucket"));
  EXPECT_THAT(refusal_of([&] { checker.check({"sm_90", true, twice}); }), HasSubstr("32 bits"));
}

TEST_F(Databases, MergeToTheBetterFoundedWinnerInEitherOrder) {
  Record faster = sample_;
  faster.milliseconds = 0.9;
  Record noisy = sample_;
  noisy.milliseconds = 0.5;
  noisy.noise = 0.2;
  Record estimate = noisy;
  estimate.outcome = Outcome::estimated;
  estimate.device = "";
  TuningDb(file("a"), Access::write).offer_winner(sample_);
  TuningDb(file("b"), Access::write).offer_winner(faster);
  TuningDb(file("c"), Access::write).offer_winner(noisy);
  TuningDb(file("c"), Access::write).offer_winner(estimate);
  nttforge("db merge --db", {path("abc"), path("a"), file("b"), path("c")});
  nttforge("db merge --db", {path("cba"), path("c"), file("b"), path("a")});
  EXPECT_THAT(winners("abc"), testing::UnorderedElementsAre(faster, estimate));
  EXPECT_THAT(winners("cba"), testing::UnorderedElementsAre(faster, estimate));
}

TEST_F(Databases, PruneOnlySlowTrials) {
  TuningDb database(file(), Access::write);
  database.offer_winner(sample_);
  Record trial = sample_;
  for (trial.milliseconds = 5; trial.milliseconds > 0; --trial.milliseconds)
    database.add_trial(trial);
  trial.outcome = Outcome::wrong;
  database.add_trial(trial);
  EXPECT_THAT(nttforge("db prune --keep 2").output, HasSubstr("deleted 3 trials"));
  EXPECT_THAT(database.trials(), testing::IsSupersetOf({sample_, trial}));
  EXPECT_EQ(winners().size(), 1);
}

TEST_F(Databases, PruneEachProblemApartAndKeepTheCurrentToolchainFirst) {
  TuningDb database(file(), Access::write);
  const std::string current = Engine(test_options("host"), Engine::DeviceUse::required).toolchain();
  for (const unsigned batch : {65, 128}) {
    Record trial = record_of(formatted("--log-n 4 --batch {}", batch), "2,2 elements=4");
    for (int i = 0; i < 25; ++i) {
      trial.milliseconds = batch + i;
      trial.toolchain = i < 15 ? "a newer date, but another toolchain" : current;
      trial.date = i < 15 ? "2027-01-02T00:00:00Z" : "2027-01-01T00:00:00Z";
      database.add_trial(trial);
    }
  }
  EXPECT_THAT(nttforge("db prune").output, HasSubstr("deleted 10 trials"));
  std::vector<double> times;
  for (const Record& trial : database.trials()) times.push_back(trial.milliseconds);
  EXPECT_THAT(times, testing::IsSupersetOf({65, 74, 80, 89, 128, 137, 143, 152}));
}

TEST_F(Databases, WorkBesideCopiesOfAnyName) {
  TuningDb(file(), Access::write).offer_winner(sample_);
  const std::string text = nttforge("db export").output;
  std::filesystem::copy(file(), path("db/host-backup.db"));
  const std::string older = read_file(NTTFORGE_SOURCE "/tests/data/format2/sm_90.db");
  overwrite(path("db/sm_90-backup.db"), older);
  overwrite(path("db/old.db"), older);
  EXPECT_EQ(nttforge("db export").output, text);
  for (const char* command : {"db list", "db check", "db prune", "report --out -"})
    EXPECT_EQ(nttforge(command).status, 0) << command;
  EXPECT_EQ(read_file(path("db/sm_90-backup.db")), older);

  EXPECT_THAT(nttforge("db merge --db", {path("all"), path("db")}).errors, HasSubstr("old.db"));
  EXPECT_EQ(winners("all"), std::vector{sample_});
  EXPECT_FALSE(TuningDb(path("all/sm_90.db"), Access::read).winners().empty());
  expect_refusal(nttforge("db merge", {path("db/old.db")}), "merge it with --arch");
  EXPECT_EQ(nttforge("db merge --arch sm_90", {path("db/old.db")}).status, 0);
}

TEST_F(Databases, KnowTheirArchitectureWhateverTheyAreCalled) {
  std::filesystem::create_directories(path("db"));
  for (int version = 1; version <= TuningDb::format_version; ++version) {
    const std::string h100 =
        read_file(formatted("{}/tests/data/format{}/sm_90.db", NTTFORGE_SOURCE, version));
    overwrite(path("db/gfx1100.db"), h100);
    std::string warnings;
    Engine engine(
        {.arch = "gfx1100", .database = path("db"), .warn = [&](auto& text) { warnings += text; }},
        nullptr);
    EXPECT_NE(engine.choose(transform_of("--log-n 12 --order nr")).source, Source::measured);
    EXPECT_THAT(warnings, HasSubstr("not for gfx1100"));
    EXPECT_THROW(TuningDb(path("db/gfx1100.db"), Access::write), Error);
    EXPECT_EQ(nttforge("db export").output, "");
    EXPECT_EQ(nttforge("db check").status, 1);
    EXPECT_EQ(read_file(path("db/gfx1100.db")), h100);
  }
  std::filesystem::rename(path("db/gfx1100.db"), path("db/sm_89.db"));
  EXPECT_THAT(refusal_of<Error>([&] { TuningDb(path("db/sm_89.db"), Access::read); }),
              HasSubstr("are for sm_90, not for sm_89"));
}

TEST_F(Databases, OncePackedNeedNoCompilerAndNoHome) {
  TuningDb(file(), Access::write)
      .offer_winner(record_of("--modulus 17 --log-n 2", "1,1 elements=2"));
  ASSERT_EQ(nttforge("db pack --arch host --out", {path("packed")}).status, 0);
  EXPECT_EQ(nttforge("db pack --arch host --out", {path("packed")}).status, 0);
  EXPECT_THAT(nttforge("db pack --arch host --out", {path("db")}).errors,
              HasSubstr("would replace it"));

  environment_ = {"-i", "NTTFORGE_CXX=/nowhere"};
  const std::string before = read_file(file("packed"));
  const Finished run =
      nttforge("run --arch host --modulus 97 --log-n 2 --batch 2 --in - --out - --db",
               {path("packed")}, "1 0 0 0 2 0 0 0");
  EXPECT_EQ(run.output, "1\n1\n1\n1\n2\n2\n2\n2\n");
  EXPECT_EQ(run.errors, "");
  EXPECT_EQ(read_file(file("packed")), before);
}

TEST_F(Databases, OncePackedServeAllPrimesOfTheirWidth) {
  ASSERT_EQ(
      nttforge("db pack --arch host --modulus-bits 60 --log-n 1 --out", {path("packed")}).status,
      0);
  environment_ = {"-i", "NTTFORGE_CXX=/nowhere"};
  for (const char* prime : {"1152921504338411519", "1152921504338411609", "1152921504472629263"}) {
    const Finished run = nttforge("run --arch host --log-n 1 --in - --out - --modulus",
                                  {prime, "--db", path("packed")}, "5 2");
    EXPECT_EQ(run.output, "7\n3\n") << run.errors;
  }
}

TEST(ShippedPlans, AreSoundSortedAndNeverPassAnEstimateOffAsMeasured) {
  for (const auto& [file, text] : embedded_plans()) {
    const std::vector<Entry> entries = parse_plan_text(text);
    EXPECT_EQ(plan_text(entries), text);
    for (const Entry& entry : entries) {
      EXPECT_NO_THROW(EntryChecker().check(entry));
      EXPECT_EQ(file, entry.arch + ".jsonl");
      EXPECT_FALSE(entry.record.is_noisy()) << entry.record.problem;
      EXPECT_EQ(entry.record.outcome == Outcome::measured, !entry.record.device.empty());
    }
  }
  for (const char* arch : {"gfx1100", "gfx1151", "gfx1201", "gfx90a", "gfx942", "gfx950"}) {
    for (const Workload& workload : load_suite("default"))
      EXPECT_FALSE(shipped_winners(arch, workload.transform.shape.key()).empty())
          << arch << workload.name;
  }
}

}  // namespace
}  // namespace nttforge
