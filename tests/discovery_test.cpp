// Finding the card and its libraries, on machines that stand-ins make up.
#include <dlfcn.h>
#include <pty.h>

#include <thread>

#include "runtime/system/shared_library.hpp"
#include "tests/support/fixtures.hpp"
#include "tools/tune/jobs.hpp"

namespace nttforge {
namespace {

namespace fs = std::filesystem;

class Picking : public testing::Test {
 protected:
  static DeviceInfo gpu(const std::string& arch, bool is_integrated = false) {
    return {.backend = Target::named(arch).backend,
            .arch = arch,
            .name = "",
            .driver = "",
            .is_integrated = is_integrated};
  }

  std::string pick(std::string_view arch = "", std::optional<unsigned> index = {}) {
    warnings_.clear();
    const auto found =
        pick_gpu({hip_, cuda_}, arch, index, [&](const std::string& text) { warnings_ += text; });
    return found ? found->arch : "none";
  }

  BackendState hip_{.backend = Backend::hip, .problem = "not found", .is_installed = false};
  BackendState cuda_{.backend = Backend::cuda, .problem = "not found", .is_installed = false};
  std::string warnings_;
};

TEST_F(Picking, TakesTheDiscreteCardUnlessTheCallerChose) {
  hip_ = {Backend::hip, {gpu("gfx1036", true)}};
  EXPECT_EQ(pick(), "gfx1036");
  cuda_ = {Backend::cuda, {gpu("sm_89")}};
  EXPECT_EQ(pick(), "sm_89");
  hip_.devices.push_back(gpu("gfx1100"));
  EXPECT_EQ(pick(), "gfx1100");
  EXPECT_EQ(pick("", 0), "gfx1036");
  EXPECT_EQ(pick("gfx1036"), "gfx1036");
  cuda_.devices[0].is_current = true;
  EXPECT_EQ(pick(), "sm_89");
  EXPECT_EQ(pick("sm_89", 2), "sm_89");
  EXPECT_EQ(warnings_, "");
}

TEST_F(Picking, FallsBackOnTheCpuAndSaysWhy) {
  EXPECT_EQ(pick(), "none");
  EXPECT_EQ(warnings_, "");
  hip_.has_card = true;  // any Ryzen laptop
  EXPECT_EQ(pick(), "none");
  EXPECT_THAT(warnings_, testing::ContainsRegex("runtime is not installed.*the CPU is used"));
  hip_.is_installed = true;
  EXPECT_THAT(refusal_of<Error>([&] { pick(); }), HasSubstr("group `render`"));
  hip_.hidden_by = "ROCR_VISIBLE_DEVICES='7'";
  EXPECT_EQ(pick(), "none");
  EXPECT_THAT(warnings_, HasSubstr("ROCR_VISIBLE_DEVICES='7' leaves no AMD GPU visible"));
}

class Discovery : public WithProgram {
 protected:
  static constexpr const char* fake_hip = NTTFORGE_FAKES "/rocm6/lib/libamdhip64.so.6";

  Discovery() {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // each child starts with no library loaded
    append(environment_, {"ROCM_PATH=" NTTFORGE_FAKES "/rocm6",
                          "CUDA_VISIBLE_DEVICES=", "NTTFORGE_CACHE=" + test_options("").cache});
  }

  bool has_hiprtc() const { return nttforge("explain --arch gfx1100 --log-n 1").status == 0; }
  static bool may_have_real_card() {
    return fs::exists("/dev/kfd") || fs::exists("/dev/nvidiactl");
  }

  /// Runs `check` in a new process, whose exit must be clean too.
  template <class Check>
  static void in_new_process(const Check& check) {
    const auto run = [&] {
      check();
      std::exit(HasFailure() ? 1 : 0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
  }
};

TEST_F(Discovery, NumbersDevicesOneWayAndPassesOverIntegratedGraphics) {
  if (!has_hiprtc()) GTEST_SKIP() << "hiprtc is not installed";
  environment_.emplace_back("FAKE_HIP=gfx1036i,gfx1100");
  EXPECT_THAT(nttforge("devices").output,
              testing::ContainsRegex("device 0  gfx1036.*integrated\n  device 1  gfx1100"));
  for (const std::string choice : {"", "--arch gfx1100 --device 1"})
    EXPECT_THAT(nttforge("explain --log-n 1 " + choice).output, HasSubstr("on gfx1100"));
  expect_refusal(nttforge("explain --log-n 1 --arch gfx1100 --device 0"), "device 0 is a gfx1036");
}

TEST_F(Discovery, RecordsAnArchitectureOverrideWithTheCard) {
  environment_.emplace_back("HSA_OVERRIDE_GFX_VERSION=11.0.0");
  EXPECT_THAT(nttforge("devices").output,
              HasSubstr("gfx1100: Fake Radeon (HSA_OVERRIDE_GFX_VERSION=11.0.0), 48 units"));
}

TEST_F(Discovery, SaysWhyTheCpuIsUsed) {
  if (may_have_real_card()) GTEST_SKIP() << "this needs a machine with no card";
  environment_ = {"FAKE_HIP=", "ROCM_PATH=" NTTFORGE_FAKES "/rocm6",
                  "NTTFORGE_CACHE=" + test_options("").cache};
  const auto run = [&] { return nttforge("run --log-n 1 --in - --out -", {}, "5 2"); };
  EXPECT_EQ(run().output, "7\n3\n");
  EXPECT_THAT(run().errors, testing::ContainsRegex("installed, but finds no GPU.*the CPU is used"));
  environment_.emplace_back("ROCR_VISIBLE_DEVICES=5");
  EXPECT_THAT(run().errors, HasSubstr("ROCR_VISIBLE_DEVICES='5' leaves no AMD GPU visible"));
}

TEST_F(Discovery, RequiringADeviceFailsWithNoGpu) {
  environment_.emplace_back("FAKE_HIP=");
  const Finished tune = nttforge("tune --require-device --log-n 1");
  EXPECT_EQ(tune.status, 1);
  EXPECT_THAT(tune.errors, HasSubstr("has no GPU"));
  std::vector<std::string> command = command_line("");
  command.insert(command.end() - 1, NTTFORGE_SOURCE "/scripts/card_report.sh");
  command.push_back(path("report"));
  const Finished report = run_process(command);
  EXPECT_EQ(report.status, 1);
  EXPECT_THAT(report.output, HasSubstr("has no GPU"));
  EXPECT_FALSE(fs::exists(path("db")));
}

TEST_F(Discovery, UsesTheRuntimeThatTheProcessHasAndReportsASecond) {
  in_new_process([&] {
    fs::copy(fs::canonical(fake_hip), path("libamdhip64.so"));  // as PyTorch names its copy
    dlopen(path("libamdhip64.so").c_str(), RTLD_NOW);
    setenv("ROCM_PATH", NTTFORGE_FAKES "/rocm7", 1);
    std::string warnings;
    const Warn warn = [&](const std::string& text) { warnings += text; };
    find_device("gfx1100", {}, warn);
    EXPECT_THAT(loaded_libraries(hip_library_prefix), testing::ElementsAre(path("libamdhip64.so")));
    EXPECT_EQ(warnings, "");
    dlopen(NTTFORGE_FAKES "/rocm7/lib/libamdhip64.so.7", RTLD_NOW);
    find_device("gfx1100", {}, warn);
    EXPECT_THAT(warnings, HasSubstr("has 2 HIP runtimes"));
    fs::remove_all(path(""));
  });
}

TEST_F(Discovery, ClearsItsOwnErrorsAndKeepsTheCallers) {
  in_new_process([&] {
    fs::remove_all(path(""));
    const SharedLibrary hip({std::string(fake_hip)});
    const auto pending = hip.function<int()>("hipPeekAtLastError");
    const Context gpu(test_options("gfx1100"));
    EXPECT_THROW(gpu.allocate(8), OutOfMemory);
    setenv("FAKE_HIP", "", 1);
    inspect_backend(Backend::hip);
    EXPECT_EQ(pending(), 0);
    void* memory = nullptr;
    const int callers = hip.function<int(void**, std::size_t)>("hipMalloc")(&memory, 8);
    gpu.queue().synchronize();
    EXPECT_EQ(pending(), callers);
  });
}

// With the real HIP 6.3.3, which crashes so even with no card.
TEST_F(Discovery, ExitsCleanlyThoughAWorkerThreadLoadedHip) {
  const fs::path bundled = rocm_places().back();
  if (!fs::exists(bundled / "libamdhip64.so.6")) GTEST_SKIP() << "set-up has not fetched ROCm";
  const std::string old_path = environment("LD_LIBRARY_PATH").value_or("");
  fs::create_symlink(bundled / "libstdc++.so.6", path("libstdc++.so.6"));  // newer than Debian's
  setenv("LD_LIBRARY_PATH", path("").c_str(), 1);
  in_new_process([&] {
    fs::remove_all(path(""));
    setenv("ROCM_PATH", bundled.parent_path().c_str(), 1);
    std::jthread([] { inspect_backend(Backend::hip); }).join();
    EXPECT_THAT(loaded_libraries(hip_library_prefix), testing::SizeIs(1));
    inspect_backend(Backend::hip);
  });
  setenv("LD_LIBRARY_PATH", old_path.c_str(), 1);
  append(environment_,
         {"ROCM_PATH=" + bundled.parent_path().string(), "LD_LIBRARY_PATH=" + path("")});
  EXPECT_EQ(nttforge("run --log-n 1 --in - --out -", {}, "5 2").status, 0);
}

TEST_F(Discovery, TakesTheCompilerThatIsNamedIfItSuitsTheDriver) {
  const auto compiler_for = [&](unsigned driver_major, const std::vector<const char*>& installed) {
    const std::string home = path(formatted("{}-{}", driver_major, installed.size()));
    fs::create_directories(home + "/lib64");
    for (const char* major : installed) {
      const std::string name = formatted("/lib64/libnvrtc.so.{}", major);
      fs::create_symlink(formatted("{}/cuda{}{}", NTTFORGE_FAKES, major, name), home + name);
    }
    setenv("CUDA_HOME", home.c_str(), 1);
    return Compiler::of(target_of({.backend = Backend::cuda,
                                   .arch = "sm_90",
                                   .name = "",
                                   .driver = "",
                                   .driver_major = driver_major}))
        ->version();
  };
  in_new_process([&] {
    EXPECT_EQ(compiler_for(13, {"12", "13"}), "NVRTC 13.99");
    EXPECT_EQ(compiler_for(12, {"12", "13"}), "NVRTC 12.99");
    EXPECT_EQ(compiler_for(13, {"12"}), "NVRTC 12.99");  // though 13 is loaded, and on the path
    fs::remove_all(path(""));
  });
}

TEST_F(Discovery, WritesNothingForSm70ThatItLacks) {
  const std::string source = path("kernel.cu");
  write_file(source, compare_kernel(Target::named("sm_70")).source);
  const auto seen_by = [&](const std::string& arch) {
    return run_process(
               {NTTFORGE_TEST_COMPILER, "-E", "-x", "c++", "-D__CUDA_ARCH__=" + arch, source})
        .output;
  };
  EXPECT_THAT(seen_by("750"), HasSubstr("ld.global.L2::"));
  EXPECT_THAT(seen_by("700"),
              testing::AllOf(HasSubstr("load_widely"), testing::Not(HasSubstr("ld.global.L2::"))));
}

TEST_F(Discovery, PrintsNothingOfAnArchitecturesFeatures) {
  if (!has_hiprtc()) GTEST_SKIP() << "hiprtc is not installed";
  const Finished explained = nttforge("explain --arch gfx90a:sramecc+:xnack- --log-n 4");
  EXPECT_EQ(explained.status, 0);
  EXPECT_EQ(explained.errors, "");
}

TEST_F(Discovery, BoundsTheCompilersByTheQuotaAndTheMemory) {
  const auto put = [&](const std::string& file, const std::string& text) {
    fs::create_directories(fs::path(path(file)).parent_path());
    write_file(path(file), text);
  };
  const auto compilers = [&] { return affordable_compilers(192, path("")); };
  put("proc/meminfo", "MemTotal: 999999999 kB\nMemAvailable: 900000000 kB\n");
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(compilers(), 192);
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "1600000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(compilers(), 16);
  put("sys/fs/cgroup/job/cpu.max", "750000 100000\n");
  EXPECT_EQ(compilers(), 8);
  put("sys/fs/cgroup/memory.max", "4000000000\n");
  EXPECT_EQ(compilers(), 5);
  put("proc/meminfo", "MemAvailable: 1000 kB\n");
  EXPECT_EQ(compilers(), 1);
}

TEST_F(Discovery, NamesTheProblemThatAPackLacks) {
  ASSERT_EQ(nttforge("db pack --arch host --log-n 1 --out", {path("pack")}).status, 0);
  environment_ = {"-i", "NTTFORGE_CXX=/nowhere"};
  expect_refusal(
      nttforge("run --arch host --log-n 2 --in - --out - --db", {path("pack")}, "1 2 3 4"),
      "host.db has no code for goldilocks forward 2^2 nn: add that problem with `nttforge db pack`",
      1);
}

TEST_F(Discovery, ShowsASuitesProgressOnATerminal) {
  int ours = 0;
  int theirs = 0;
  ASSERT_EQ(openpty(&ours, &theirs, nullptr, nullptr, nullptr), 0);
  const FileDescriptor screen(ours);
  Process tune(
      command_line(
          "tune --arch host --modulus 17 --log-n 1..2 --budget 1h --only threads=32 lds=padded "
          "wave=0 preload=off direct=off evict=off vector=off twiddles=table"),
      theirs, theirs, theirs);
  close(theirs);
  std::string shown;
  for (char letter = 0; read(screen.get(), &letter, 1) == 1;) shown += letter;
  EXPECT_EQ(tune.wait(), 0);
  EXPECT_THAT(shown, testing::ContainsRegex(
                         R"(\[[-#]{20}\] 2/2, 59:[0-9]{2} left: u32x4 forward 2\^2 nn, trial 1)"));
}

}  // namespace
}  // namespace nttforge
