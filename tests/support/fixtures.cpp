#include "tests/support/fixtures.hpp"

#include <fstream>

#include "tests/support/stand_in_device.hpp"
#include "tools/check/gates.hpp"

// GCC 12's leak check can misread a loaded library's thread-local storage, and then crashes.
extern "C" const char* __asan_default_options() {  // NOLINT
  return "intercept_tls_get_addr=0";
}

// The vendors' libraries keep memory until exit, and glibc leaks its copy of $LOCPATH.
extern "C" const char* __lsan_default_suppressions() {  // NOLINT
  return "leak:libnvrtc\nleak:libhiprtc\nleak:libamd_comgr\nleak:libLLVM\nleak:libcuda\n"
         "leak:libamdhip64\nleak:argz_add_sep\n";
}

namespace nttforge {
namespace {

std::filesystem::path own_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace

Problem problem_of(std::string_view flags) { return problems_from(parse_flag_line(flags)).at(0); }
Transform transform_of(std::string_view flags) { return Transform::of(problem_of(flags)); }

ContextOptions test_options(const std::string& arch) {
  return {.arch = arch,
          .database = own_folder() / "no-databases",
          .cache = own_folder() / "../test-cache",
          .shipped_plans = false};
}

Record record_of(const std::string& flags, const std::string& schedule, const std::string& device) {
  const Workload workload = workload_of(flags);
  return {.shape = workload.transform.shape.key(),
          .bucket = workload.transform.batch_bucket(),
          .device = device,
          .schedule = Schedule::parse(schedule).to_string(),
          .milliseconds = 1,
          .problem = workload.flags,
          .toolchain = "an older toolchain",
          .kernels = "[]",
          .detail = "",
          .date = "2027-01-01T00:00:00Z"};
}

void OnEachDevice::SetUp() {
  const std::optional<DeviceInfo> info = find_device(on_host() ? "host" : "", std::nullopt);
  if (!on_host() && info->backend == Backend::host) GTEST_SKIP() << "there is no GPU";
  engine_ = std::make_shared<Engine>(test_options(info->arch), GetParam() == "standin"
                                                                   ? open_stand_in_device()
                                                                   : open_device(*info));
}

testing::AssertionResult OnEachDevice::is_right(const Transform& transform,
                                                std::string_view schedule, CallStyle style) const {
  const Choice choice = engine().choose(transform, schedule);
  try {
    Workbench bench(engine(), transform, 7, style);
    const auto loaded = bench.plan(schedule);
    check_first_use(*loaded);
    check_layouts(loaded->passes());
    check_everything(bench, Plan(loaded));
    check_samples(bench, Plan(loaded), 4);
  } catch (const Error& error) {
    return testing::AssertionFailure() << transform.describe() << " with "
                                       << choice.schedule.to_string() << ": " << error.what();
  }
  return testing::AssertionSuccess();
}

std::vector<Integer> OnEachDevice::outputs(const Problem& problem, const std::vector<Integer>& in,
                                           const std::vector<Integer>& in2) const {
  const unsigned bytes = Transform::of(problem).shape.words.bytes;
  const Context gpu = context();
  const Plan plan = gpu.plan(problem);
  Queue queue = gpu.queue();
  const auto on_device = [&](const std::vector<Integer>& values) {
    Words words(values.size(), bytes);
    for (std::size_t i = 0; i < values.size(); ++i) words.set(i, values[i]);
    Buffer buffer = gpu.allocate(words.size_bytes());
    if (!values.empty()) queue.upload(buffer.data(), words.data(), buffer.size());
    return buffer;
  };
  const Buffer first = on_device(in);
  const Buffer second = on_device(in2);
  const Buffer out = gpu.allocate(plan.output_bytes());
  queue.execute(plan, {.in = first.data(), .in2 = second.data(), .out = out.data()});
  const Words words(out.size() / bytes, bytes);
  queue.download(words.data(), out.data(), out.size());
  std::vector<Integer> values(words.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = words.get(i);
  return values;
}

std::vector<std::string> WithProgram::command_line(std::string_view arguments) const {
  std::vector<std::string> command{"env"};
  append(command, environment_);
  append(command, {"LSAN_OPTIONS=detect_leaks=0", own_folder() / "nttforge"});
  for (const std::string_view word : split(arguments, " ")) command.emplace_back(word);
  return command;
}

Finished WithProgram::in_shell(const std::string& script, std::string_view arguments) const {
  std::vector<std::string> command{
      "bash", "-o", "pipefail", "-c", formatted("cd {}; {}", path(""), script), "bash"};
  append(command, command_line(arguments));
  return run_process(command);
}

void WithProgram::overwrite(const std::string& file, const std::string& bytes) {
  std::ofstream(file, std::ios::binary) << bytes;
}

void WithProgram::wrap_compiler(const std::string& script) {
  write_file(path("cxx"), formatted(R"(#!/bin/bash
[ "$1" = --version ] && exec echo "wrapped compiler $COMPILER_RELEASE"
arguments=("$@")
source=$(cat)
compile() {{ exec {} "${{arguments[@]}}" <<< "$source"; }}
{}
)",
                                    NTTFORGE_TEST_COMPILER, script));
  std::filesystem::permissions(path("cxx"), std::filesystem::perms::owner_all);
  environment_.push_back("NTTFORGE_CXX=" + path("cxx"));
}

Finished WithProgram::nttforge(std::string_view arguments, const std::vector<std::string>& more,
                               std::string_view input) const {
  std::vector<std::string> command = command_line(arguments);
  append(command, more);
  return run_process(command, input);
}

}  // namespace nttforge
