#include "generator/code/templates.hpp"

#include <numeric>

#include "runtime/spot_check.hpp"
#include "tests/support/fixtures.hpp"
#include "tools/check/gates.hpp"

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

TEST_F(CustomTemplates, CanChangeAButterfly) {
  edit("pass/statements.j2", "f.butterfly<{{ s.constant }}>(x[{{ s.a }}], x[{{ s.b }}]);",
       "f.butterfly<{{ s.constant }}>(x[{{ s.a }}], x[{{ s.b }}]), x[{{ s.a }}] = x[{{ s.b }}];");
  EXPECT_THAT(with_own("bench --once").errors, HasSubstr("wrong result"));
}

TEST_F(CustomTemplates, KeepTheirResultsApart) {
  edit("pass.j2", "// Generated", "// Mine\n// Generated");
  ASSERT_EQ(with_own("tune --budget 1s").status, 0);
  EXPECT_FALSE(std::filesystem::exists(path("db/host.db")));
  EXPECT_THAT(with_own("bench --steady").output, HasSubstr("custom-template measured plan"));
  EXPECT_THAT(nttforge("bench --steady --arch host --modulus 17 --log-n 2").output,
              HasSubstr("ms, heuristic plan"));
}

/// Runs kernels from templates with one edit, past the first-use check that would refuse them.
class EditedKernels : public testing::Test {
 protected:
  std::shared_ptr<LoadedPlan> plan(const std::string& flags, const std::string& schedule,
                                   const std::string& file, const std::string& from,
                                   const std::string& to) {
    std::string text(embedded_templates().at(file));
    Target target = engine_.target();
    target.custom_templates = std::make_shared<Templates>(
        Templates::Files{{file, text.replace(text.find(from), from.size(), to)}});
    const Transform transform = transform_of(flags);
    const Choice choice{Schedule::parse(schedule)};
    return std::make_shared<LoadedPlan>(
        engine_, transform, choice,
        LoadedKernels{engine_.load(pass_kernels(transform.shape, target, choice.schedule)),
                      engine_.load({table_kernel(transform.shape.words, target)})[0]});
  }

  Engine engine_{test_options("host"), Engine::DeviceUse::required};
};

TEST_F(EditedKernels, KnowEachOutputsLogicalIndex) {
  const std::string stores_index = R"({% if op.kind == "store" %}{% set sum = op.logical_index %}
{% for e in op.elements %}x[{{ e.reg }}] = {{ e.logical_offset }} + {% include "pass/sum.j2" %};{% endfor %}
{% endif %}
    //)";
  std::vector<u64> positions(256);
  std::iota(positions.begin(), positions.end(), 0);
  const auto loaded =
      plan("--log-n 7 --op lde --order nr", "2,1 threads=8 elements=4 / 2,2 threads=4 elements=4",
           "pass/access.j2", "    //", stores_index);
  const std::vector<Integer> outputs = run_sparse(engine_, *loaded, 0, {}, positions);
  for (const u64 position : positions) ASSERT_EQ(outputs[position], reverse_bits(position, 8));
}

// Tables made from the cube of the root give a true transform, but not the one that was asked for.
TEST_F(EditedKernels, WithAnotherRootFailTheRootGate) {
  const std::string factor = "scaled = product(f, scaled, seeds[2 + bit]);";
  for (const char* op : {"forward", "inverse --order rn"}) {
    const std::string flags = formatted("--modulus 7681,12289 --log-n 4 --shift 3 --op {}", op);
    const std::string schedule = "2,2 threads=4 elements=4";
    EXPECT_NO_THROW(check_roots(engine_, *plan(flags, schedule, "tables.j2", factor, factor)));
    const auto cubed =
        plan(flags, schedule, "tables.j2", factor, "for (int i = 0; i < 3; ++i) " + factor);
    EXPECT_THAT(refusal_of<Error>([&] { check_roots(engine_, *cubed); }), HasSubstr("step by"));
  }
}

}  // namespace
}  // namespace nttforge
