#include <nlohmann/json.hpp>

#include "tests/support/fixtures.hpp"
#include "tools/report/studies.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

using testing::Not;

Entry swept(const std::string& schedule, double milliseconds, bool is_trial = true) {
  Record record = record_of("--log-n 12 --batch 64", "4,4,4");
  record.schedule = schedule;
  record.milliseconds = milliseconds;
  record.kernels = "[[64,32768,0]]";
  return {"sm_90", is_trial, record};
}

TEST(Studies, SkipWhatCannotBeDrawnOrCompared) {
  std::vector<Entry> entries(5, swept("4,4,4", 2));
  entries[0].record.kernels = "{damaged";
  entries[1].record.outcome = Outcome::wrong;
  entries[2].record.problem = "--no-such-flag 1";
  entries[3].record.milliseconds = 0;
  entries[4].record.toolchain = "the one before";
  entries[4].record.date = "2026-01-01T00:00:00Z";
  append(entries, {swept("4,4,4 retired", 1), swept("4,4", 1)});
  const nlohmann::json data = studies_of(entries);
  EXPECT_EQ(data["skipped"], 6);
  ASSERT_EQ(data["studies"].size(), 1U);
  EXPECT_EQ(data["studies"][0]["plans"].size(), 1U);
}

TEST(Studies, LeadWithTheFirstWinnerAndKeepEstimatesApart) {
  Entry guess = swept("4,4,4", 0.5);
  guess.record.outcome = Outcome::estimated;
  const nlohmann::json studies = studies_of(
      {swept("4,4,4", 1), swept("4,4,4", 3, false), swept("4,4,4", 2, false), guess})["studies"];
  ASSERT_EQ(studies.size(), 2U);
  EXPECT_EQ(studies[0]["measured"], true);
  EXPECT_EQ(studies[0]["plans"].size(), 2U);
  EXPECT_EQ(studies[0]["plans"][0]["ms"], 3);
  EXPECT_EQ(studies[1]["measured"], false);
}

class Report : public WithProgram {
 protected:
  Finished write_report(const std::string& flags = "") const {
    return nttforge("report " + flags, {"--out", path("report.html")});
  }

  void store_sweep(const std::string& device) const {
    TuningDb database(TuningDb::file_in(path("db"), "sm_90"), TuningDb::Access::write);
    for (Entry entry : {swept("4,4,4", 1), swept("4,4,4 preload", 1.25),
                        swept("3,3,3,3 threads=512 elements=8", 2), swept("4,4 retired", 1)}) {
      entry.record.device = device;
      database.add_trial(entry.record);
    }
  }
};

TEST_F(Report, SaysWhenThereIsNothingToDrawAndKeepsTheOldFile) {
  write_file(path("report.html"), "old");
  for (const char* flags : {"--no-shipped", "--arch host"}) {
    const Finished finished = write_report(flags);
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.errors, HasSubstr("run `nttforge tune`"));
    EXPECT_EQ(read_file(path("report.html")), "old");
  }
}

class ReportInChromium : public Report {
 protected:
  void SetUp() override {
    if (run_process({"sh", "-c", "command -v chromium"}).status != 0)
      GTEST_SKIP() << "Chromium is not installed";
  }

  /// What the scripts made of the page, without the scripts and their data.
  std::string drawn(const std::string& flags = "") const {
    const Finished written = write_report(flags);
    EXPECT_EQ(written.status, 0) << written.errors;
    // Chromium's sandbox cannot start as root, which is how containers run tests.
    const Finished browser =
        run_process({"timeout", "120", "chromium", "--headless", "--no-sandbox", "--disable-gpu",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                     "--enable-logging=stderr", "--user-data-dir=" + path("profile"), "--dump-dom",
                     "file://" + path("report.html")});
    EXPECT_EQ(browser.status, 0) << browser.errors;
    EXPECT_THAT(browser.errors, Not(HasSubstr(":CONSOLE")));
    std::string page = browser.output.substr(0, browser.output.find("<script"));
    EXPECT_THAT(page, Not(testing::ContainsRegex("NaN|undefined|Infinity")));
    return page;
  }
};

TEST_F(ReportInChromium, DrawsASweepAndKeepsItsTextAsText) {
  store_sweep("</script><img src=x onerror=console.error(1)>\xff");
  const std::string page = drawn();
  EXPECT_THAT(page, HasSubstr("&lt;/script&gt;&lt;img src=x"));
  EXPECT_THAT(page, Not(HasSubstr("<img")));
  EXPECT_THAT(page, HasSubstr(R"(<b class="measured">1.00 ms</b>)"));
  EXPECT_THAT(page, HasSubstr("+25.0% (1)")) << "the one pair that differs in preload alone";
  EXPECT_THAT(page, HasSubstr("Records left out: 1."));
}

TEST_F(ReportInChromium, DrawsShippedEstimatesAsEstimates) {
  const std::string page = drawn("--arch gfx942");
  const std::string summary = page.substr(0, page.find("Where each pass"));
  EXPECT_THAT(summary, HasSubstr(R"(<b class="estimated">≈)"));
  EXPECT_THAT(summary, Not(HasSubstr(R"(<b class="measured">)")));
}

}  // namespace
}  // namespace nttforge
