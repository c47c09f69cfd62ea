// No command loses a file, or leaves one behind.
#include <thread>

#include "tests/support/fixtures.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

namespace fs = std::filesystem;

class Outputs : public WithProgram {
 protected:
  Outputs() {
    environment_.push_back("NTTFORGE_CACHE=" + test_options("").cache);
    TuningDb(path("db/host.db"), TuningDb::Access::write)
        .offer_winner(record_of("--log-n 1", "1 elements=2"));
    write_file(path("in"), "5 2");
  }

  static constexpr const char* run = "run --arch host --log-n 1 --in in --out";

  /// Starts a command, sends `signal` to it alone once `is_under_way`, and gives its status.
  int interrupt(const std::string& arguments, int signal,
                const std::function<bool()>& is_under_way) const {
    const auto log = FileDescriptor::in_memory();
    Process command(command_line(arguments), log.get(), log.get(), log.get());
    for (int wait = 0; wait < 6000 && !is_under_way(); ++wait)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    EXPECT_TRUE(is_under_way()) << read_file(log.path());
    command.kill(signal);
    return command.wait();
  }
};

TEST_F(Outputs, AppendToAnOpenDescriptor) {
  write_file(path("log"), "earlier\n");
  fs::create_symlink("/dev/fd/5", path("link"));
  const Finished finished = in_shell(
      R"("$@" /dev/stdout >> log && "$@" link 5>> log && { echo a; "$@" /proc/self/fd/1; echo b; } > new)",
      run);
  EXPECT_EQ(read_file(path("log")), "earlier\n7\n3\n7\n3\n") << finished.errors;
  EXPECT_EQ(read_file(path("new")), "a\n7\n3\nb\n");
}

TEST_F(Outputs, FollowALinkAndKeepAFilesMode) {
  fs::create_symlink("later", path("link"));
  ASSERT_EQ(in_shell(R"("$@" link && chmod 660 later && umask 077 && "$@" link)", run).status, 0);
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(read_file(path("later")), "7\n3\n");
  EXPECT_EQ(fs::status(path("later")).permissions(), fs::perms(0660));
}

TEST_F(Outputs, NeverReplaceAGoodFileWithNothing) {
  write_file(path("plans.jsonl"), "precious");
  expect_refusal(nttforge("db export --db", {path("typo"), "--out", path("plans.jsonl")}),
                 "holds no plans", 1);
  expect_refusal(nttforge("db export --arch sm_90 --out", {path("plans.jsonl")}), "holds no plans",
                 1);
  EXPECT_THROW(write_file(path("plans.jsonl"), ""), Error);
  EXPECT_EQ(read_file(path("plans.jsonl")), "precious");
}

TEST_F(Outputs, NeverOverwriteADatabase) {
  const std::string before = read_file(path("db/host.db"));
  fs::create_symlink("db/host.db", path("link"));
  for (const char* command :
       {"db export --out", "report --out", run, "bench --arch host --log-n 1 --json-out",
        "bench --arch host --log-n 1 --csv-out"}) {
    for (const char* script : {R"("$@" db/host.db)", R"("$@" link)", R"("$@" - >> link)"})
      expect_refusal(in_shell(script, command), "a database, and would be lost");
  }
  ASSERT_EQ(nttforge("db pack --arch host --out", {path("pack")}).status, 0);
  fs::create_directory(path("elsewhere"));
  for (const char* linked : {"db/host.db", "pack/host.db"}) {
    fs::create_symlink(path(linked), path("elsewhere/host.db"));
    expect_refusal(nttforge("db pack --arch host --out", {path("elsewhere")}), "database");
    fs::remove(path("elsewhere/host.db"));
  }
  EXPECT_EQ(read_file(path("db/host.db")), before);
}

TEST_F(Outputs, LeaveNothingBehindOnASignal) {
  const fs::path work = path("work");
  fs::create_directory(work);
  append(environment_, {"TMPDIR=" + work.string(), "NTTFORGE_CACHE=" + path("cache")});
  wrap_compiler(formatted("touch {}; compile", path("compiling")));
  const std::string out = work / "out";
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    for (const std::string& command : {"bench --arch host --log-n 4 --json-out " + out,
                                       std::string("tune --arch host --log-n 4")}) {
      fs::remove_all(path("compiling"));
      fs::remove_all(path("cache"));
      EXPECT_EQ(interrupt(command, signal, [&] { return fs::exists(path("compiling")); }),
                128 + signal);
      EXPECT_TRUE(fs::is_empty(work)) << command << ", signal " << signal;
    }
  }
  ASSERT_EQ(in_shell("mkfifo never", "").status, 0);
  EXPECT_EQ(interrupt(formatted("run --arch host --log-n 1 --in {} --out {}", path("never"), out),
                      SIGINT, [&] { return !fs::is_empty(work); }),
            128 + SIGINT);
  EXPECT_TRUE(fs::is_empty(work));
  EXPECT_EQ(std::distance(fs::directory_iterator(path("db")), {}), 1);
  for (const Record& trial : TuningDb(path("db/host.db"), TuningDb::Access::read).trials())
    EXPECT_TRUE(trial.has_time()) << trial.detail;
}

TEST_F(Outputs, LeaveNothingBehindWhenTheReaderHasGone) {
  fs::create_directory(path("work"));
  const Finished finished =
      in_shell(R"("$@" work/out | true)", "bench --arch host --steady --log-n 1 --json-out");
  EXPECT_EQ(finished.status, 128 + SIGPIPE) << finished.errors;
  EXPECT_TRUE(fs::is_empty(path("work")));
}

}  // namespace
}  // namespace nttforge
