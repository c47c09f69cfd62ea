#include "tests/support/fixtures.hpp"

namespace nttforge {
namespace {

class CustomTemplates : public WithProgram {
 protected:
  void SetUp() override {
    WithProgram::SetUp();
    ASSERT_EQ(nttforge("emit --what templates --out", {path("own")}).status, 0);
  }

  void edit(const std::string& file, const std::string& from, const std::string& to) const {
    std::string text = read_file(path("own/" + file));
    write_file(path("own/" + file), text.replace(text.find(from), from.size(), to));
  }

  Finished with_own(const std::string& command) const {
    return nttforge(command + " --arch host --modulus 17 --log-n 2", {"--templates", path("own")});
  }
};

TEST_F(CustomTemplates, ReachTheKernelsAndAreNeverOverwritten) {
  edit("pass.j2", "// Generated", "\xef\xbb\xbf// Mine\r\n// Generated");
  const Finished finished = with_own("emit --out " + std::string(path("code")));
  EXPECT_THAT(read_file(split(finished.output, "\n").at(0)),
              testing::StartsWith("// Mine\n// Generated"));
  expect_refusal(nttforge("emit --what templates --out", {path("own")}), "has been edited");
}

TEST_F(CustomTemplates, ThatAreWrongOrBrokenAreCaught) {
  edit("field/word.j2", "a - b + times", "b - a + times");
  const Finished wrong = with_own("bench --once");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.errors, HasSubstr("wrong result"));
  edit("field/word.j2", "{% endif %}", "{% endwhile %}");
  expect_refusal(with_own("verify"), "the template 'field/word.j2', line");
  write_file(path("own/field.j2"), "{% include \"pass.j2\" %}");
  expect_refusal(with_own("verify"), "includes itself");
  expect_refusal(nttforge("verify --templates", {path("own/field")}), "replaces no template");
}

TEST_F(CustomTemplates, KeepTheirResultsApart) {
  edit("pass.j2", "// Generated", "// Mine\n// Generated");
  ASSERT_EQ(with_own("tune --budget 1s").status, 0);
  EXPECT_FALSE(std::filesystem::exists(path("db/host.db")));
  EXPECT_THAT(with_own("bench --steady").output, HasSubstr("custom-template measured plan"));
  EXPECT_THAT(nttforge("bench --steady --arch host --modulus 17 --log-n 2").output,
              HasSubstr("ms, heuristic plan"));
}

}  // namespace
}  // namespace nttforge
