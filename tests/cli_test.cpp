#include <nlohmann/json.hpp>

#include "tests/support/fixtures.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

namespace fs = std::filesystem;

class Cli : public WithProgram {
 protected:
  Cli() { environment_.push_back("NTTFORGE_CACHE=" + test_options("").cache); }

  /// The transform of 1, 2, 3, 4 modulo 17, whose root of order 4 is 13.
  static constexpr std::string_view small = "run --arch host --modulus 17 --log-n 2";
  static constexpr std::string_view small_output = "10\n6\n15\n7\n";
};

TEST_F(Cli, RunReadsTextAsPeopleSaveIt) {
  for (const char* text :
       {"1\n2\n3\n4\n", "1,2, 3,4", "\uFEFF1\r\n2\r\n\r\n3\r\n4\r\n", "0x1\t0X2;3 4\n\n",
        "[[1, 2], [3, 4]]", "# a, b\n\"1\",\"2\"\n# 5\n3,4"}) {
    const Finished finished = nttforge(small, {"--in", "-", "--out", "-"}, text);
    EXPECT_EQ(finished.output, small_output) << text << finished.errors;
  }
}

TEST_F(Cli, RunReadsAndWritesBinaryWordsAndPadding) {
  const auto bytes = [](std::vector<u32> words) {
    return std::string(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  };
  write_file(path("in"), bytes({1, 2, 3, 4, 99, 1, 0, 0, 0}));
  ASSERT_EQ(nttforge(small, {"--format=bin", "--batch=2", "--in-stride=5", "--out-stride=6", "--in",
                             path("in"), "--out", path("in")})
                .status,
            0);
  EXPECT_EQ(read_file(path("in")), bytes({10, 6, 15, 7, 0, 0, 1, 1, 1, 1, 0, 0}));
}

TEST_F(Cli, RunMultipliesTwoFiles) {
  write_file(path("x"), "0 1 0 0");
  const Finished finished = nttforge(
      small, {"--op=multiply", "--ring=negacyclic", "--in", "-", "--in", path("x"), "--out", "-"},
      "1 2 3 4");
  EXPECT_EQ(finished.output, "13\n1\n2\n3\n") << finished.errors;
}

TEST_F(Cli, BadDataLeavesTheOutputAsItWas) {
  write_file(path("out"), "precious");
  const auto run = [&](std::string_view input, const std::string& format = "text") {
    return nttforge(small, {"--format", format, "--in", "-", "--out", path("out")}, input);
  };
  expect_refusal(run("1 2 3"), "holds 3 values, and this problem takes 4");
  expect_refusal(run("1 2 3 4 5"), "holds 5 values");
  expect_refusal(run("1\n2\n17\n4"), "line 3, value 3: 17 is out of range");
  expect_refusal(run("1 -2 3 4"), "value 2: '-2' is not an unsigned");
  expect_refusal(run("00000010 00000020 0 00"), "value 1: '00000010' looks like hexadecimal");
  expect_refusal(run("000 2 ff 4"), "value 3: 'ff' looks like hexadecimal");
  expect_refusal(run("1 2.0 3 4"), "'2.0' is not written as an integer");
  expect_refusal(run("\"1,002\" 3 4"), "'\"1' is not an unsigned");
  expect_refusal(run("\xff\xfe"
                     "1"),
                 "UTF-16");
  expect_refusal(run("12345", "bin"), "5 bytes");
  expect_refusal(run(std::string(16, '\1'), "bin"), "byte 0, value 1");
  expect_refusal(nttforge(small, {"--in", path("missing"), "--out", path("out")}), "No such file");
  EXPECT_EQ(read_file(path("out")), "precious");
  EXPECT_EQ(std::distance(fs::directory_iterator(path("")), {}), 1);
}

TEST_F(Cli, BadRequestsGetOneLine) {
  expect_refusal(nttforge("verify --log-n 40"), "--log-n is at most 32");
  expect_refusal(nttforge("verify --log-n 3 --root 2"), "not an element of order 2^3");
  expect_refusal(nttforge("explain --log-n 3 --arch rtx"), "unknown architecture 'rtx'");
  expect_refusal(nttforge("explain --log-n 3 --arch host --schedule 4"), "add up to 4 bits");
  expect_refusal(nttforge("verify --log-n 3 --arch host --device 5"), "no device 5");
  expect_refusal(nttforge("tune --log-n 3 --budget soon"), "--budget is 'soon'");
  expect_refusal(nttforge("bench --suite nothing"), "neither a file nor one of");
  expect_refusal(nttforge("frobnicate"), "unknown argument 'frobnicate'");
  expect_refusal(nttforge("verify --arch host --log-n 30 --batch 4096"), "not enough memory", 1);
  expect_refusal(nttforge("tune --arch gfx90a --require-device --log-n 3"), "no gfx90a device", 1);
  expect_refusal(nttforge(small, {"--in", "-", "--out", "/dev/full"}, "1 2 3 4"), "No space left",
                 1);
}

TEST_F(Cli, ArchitecturesThatWouldCrashHiprtcAreRefused) {
  if (nttforge("devices").output.find("libhiprtc.so.7 or") != std::string::npos)
    GTEST_SKIP() << "hiprtc is not installed";
  for (const char* arch : {"gfx9999", "gfx1100:xnack+"}) {
    expect_refusal(nttforge("emit --log-n 3 --what object --out", {path("code"), "--arch", arch}),
                   "unknown architecture");
  }
  EXPECT_FALSE(fs::exists(path("code")));
}

TEST_F(Cli, ANewProcessRunsTheTunedPlanWithoutCompiling) {
  environment_.push_back("NTTFORGE_CACHE=" + path("cache"));
  const std::string problem = " --arch host --log-n 6 --op lde --shift 7";
  const Finished tuned = nttforge("tune --budget 4s" + problem);
  ASSERT_EQ(tuned.status, 0) << tuned.errors;
  const TuningDb database(path("db/host.db"), TuningDb::Access::read);
  ASSERT_EQ(database.winners().size(), 1);
  EXPECT_THAT(tuned.output, HasSubstr(formatted("best of {} trials: {}", database.trials().size(),
                                                database.winners()[0].schedule)));

  const auto plan = nlohmann::json::parse(nttforge("explain --json" + problem).output);
  EXPECT_EQ(plan["source"], "measured");
  EXPECT_EQ(plan["schedule"], database.winners()[0].schedule);
  for (const char* key : {"name", "threads", "registers", "lds_bytes", "scratch_bytes"})
    EXPECT_TRUE(plan["kernels"][0].contains(key));
  const Finished verified = nttforge("verify" + problem);
  EXPECT_EQ(verified.status, 0);
  EXPECT_THAT(verified.output, HasSubstr("measured plan, 0 kernels compiled"));
}

TEST_F(Cli, BenchReadsASpreadsheetsSuiteAndWritesBothFormats) {
  write_file(path("suite.csv"),
             "\xef\xbb\xbf"
             "Notes;Name;Flags\r\n\r\nx;\"=a, \"\"b\"\"\";--modulus 17,97 --log-n "
             "2\r\n;ranged;--modulus 17 --log-n 1..2\r\n");
  const Finished finished =
      nttforge("bench --arch host --steady --suite",
               {path("suite.csv"), "--json-out", "-", "--csv-out", path("out.csv")});
  ASSERT_EQ(finished.status, 0) << finished.errors;
  const auto rows = nlohmann::json::parse(finished.output)["specializations"];
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[0]["name"], "=a, \"b\"");
  EXPECT_EQ(rows[2]["name"], "ranged-2");
  EXPECT_GE(rows[0]["p95_ms"], rows[0]["median_ms"]);
  EXPECT_THAT(read_file(path("out.csv")), HasSubstr("\n0,\"'=a, \"\"b\"\"\","));

  write_file(path("suite.csv"), "name,flags\nunquoted,--log-n 2 --modulus 17,97\n");
  expect_refusal(nttforge("bench --suite", {path("suite.csv")}), "line 2: the row has more cells");
}

TEST_F(Cli, NoRowOfASuiteVanishes) {
  const auto names_in = [&](const std::string& text) {
    write_file(path("suite.csv"), text);
    std::vector<std::string> names;
    for (const Workload& workload : load_suite(path("suite.csv"))) names.push_back(workload.name);
    return names;
  };
  EXPECT_THAT(
      names_in("Title\nname,flags\n#1 small,--log-n 1\n# a remark, -- no more\n\"b\nc\",--log-n 2"),
      testing::ElementsAre("#1 small", "b\nc"));
  const auto refusal = [&](const std::string& text) { return refusal_of([&] { names_in(text); }); };
  EXPECT_THAT(refusal("name,flags,notes\na,--log-n 1,\"oops\nb,--log-n 2,\n"),
              HasSubstr("line 2: a quote is not closed"));
  EXPECT_THAT(refusal("name,flags\na,--log-n 1\n\"b,--log-n 2\n\"c\",--log-n 3\n"),
              HasSubstr("line 3: a quote is not closed"));
  EXPECT_THAT(refusal("a,--log-n 1\nname,flags\nb,--log-n 2\n"),
              HasSubstr("line 1: the row stands above"));
}

TEST_F(Cli, EmitWritesOneFileForEachKernel) {
  const Finished finished = nttforge("emit --arch gfx1100 --log-n 8 --out",
                                     {path("code"), "--schedule", "4 / 4 lds=swizzled"});
  const auto files = split(finished.output, "\n");
  ASSERT_EQ(files.size(), 3) << finished.errors;
  EXPECT_THAT(read_file(files[1]),
              HasSubstr("// Schedule: 4 threads=256 elements=16 lds=swizzled"));
}

}  // namespace
}  // namespace nttforge
