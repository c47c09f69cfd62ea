#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runtime/devices/discovery.hpp"
#include "runtime/system/output_file.hpp"
#include "runtime/system/process.hpp"
#include "tools/check/workbench.hpp"
#include "tools/common/suite.hpp"

namespace nttforge {

using testing::HasSubstr;

/// The one problem that a line of flags describes.
Problem problem_of(std::string_view flags);
Transform transform_of(std::string_view flags);

/// The message that `action` throws as a `Failure`.
template <class Failure = InvalidInput>
std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Failure& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// No tuned plans, and one code cache for all tests.
ContextOptions test_options(const std::string& arch);

/// A clean, measured record of `schedule` for a problem.
Record record_of(const std::string& flags, const std::string& schedule,
                 const std::string& device = "a card");

/// Runs once on "host" and once on "gpu", which is whatever GPU is visible. A test that needs
/// asynchronous streams takes "standin" in place of "host".
class OnEachDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  static bool on_host() { return GetParam() != "gpu"; }
  Engine& engine() const { return *engine_; }
  Context context() const { return Context(engine_); }

  /// Every output word, in place and out of place, and a few against the definition.
  testing::AssertionResult is_right(const Transform& transform, std::string_view schedule = {},
                                    CallStyle style = CallStyle::packed) const;

  /// Runs a problem with tight strides on the given elements.
  std::vector<Integer> outputs(const Problem& problem, const std::vector<Integer>& in,
                               const std::vector<Integer>& in2 = {}) const;

 private:
  std::shared_ptr<Engine> engine_;
};

#define RUN_ON_EACH_DEVICE(Suite)                                   \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("host", "gpu"), \
                           [](const auto& run) { return run.param; })

#define RUN_ON_EACH_ASYNCHRONOUS_DEVICE(Suite)                         \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("standin", "gpu"), \
                           [](const auto& run) { return run.param; })

/// Runs the real program, with databases and a cache of its own.
class WithProgram : public testing::Test {
 protected:
  /// `arguments` are split at spaces, then followed by `more`.
  Finished nttforge(std::string_view arguments, const std::vector<std::string>& more = {},
                    std::string_view input = {}) const;

  std::vector<std::string> command_line(std::string_view arguments) const;

  /// Makes the host compiler a shell script. Its source is in $source, and `compile` compiles that.
  void wrap_compiler(const std::string& script);

  static void expect_refusal(const Finished& finished, const std::string& cause, int status = 2) {
    EXPECT_EQ(finished.status, status) << finished.errors;
    EXPECT_THAT(finished.errors, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(finished.errors, '\n'), 1) << finished.errors;
  }

  /// Runs a bash script, in which "$@" is the program with `arguments`.
  Finished in_shell(const std::string& script, std::string_view arguments) const;

  /// Writes whatever it is given, where `write_file` would refuse.
  static void overwrite(const std::string& file, const std::string& bytes);

  std::string path(std::string_view name) const { return folder_.path() / name; }

  const TemporaryFolder folder_;
  std::vector<std::string> environment_{"NTTFORGE_DB=" + path("db"),
                                        "NTTFORGE_CACHE=" + path("cache")};
};

inline void PrintTo(const Integer& value, std::ostream* out) { *out << value.to_string(); }

}  // namespace nttforge
