#include "tools/probe/probe.hpp"

#include <nlohmann/json.hpp>

#include "runtime/calibration.hpp"
#include "tools/check/timer.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

constexpr unsigned probe_samples = 9;
constexpr u64 copied_thread_bytes = 64;
constexpr u64 column_rows = 256;
constexpr unsigned probe_chains = 8;
constexpr unsigned probe_steps = 32;
constexpr unsigned probe_lds_bytes = 8192;

/// Prints each figure as it is measured.
class Prober {
 public:
  // The CPU runs each thread as a coroutine, and gets a thousandth of the work.
  explicit Prober(Engine& engine)
      : engine_(engine),
        device_(*engine.device()),
        on_host_(engine.target().backend == Backend::host),
        bytes_(on_host_ ? pow2(20) : std::min(pow2(30), std::bit_floor(device_.free_bytes() / 4))),
        in_(engine.device(), bytes_),
        out_(engine.device(), bytes_) {
    device_.fill(stream(), in_.data(), 0x5a, bytes_);
  }

  Probes run() {
    probe_memory();
    probe_units();
    probe_launches();
    return probes_;
  }

 private:
  Stream stream() const { return engine_.setup_stream(); }

  void note(const std::string& name, double value, std::string_view unit) {
    probes_[name] = value;
    print_line("{:<36} {:>10.5g} {}", name, value, unit);
  }

  /// Each sample follows a run of the same work, which keeps the stream ahead of the host.
  double milliseconds(const Action& work) {
    Samples samples;
    samples.add(device_.time(stream(), probe_samples, {.prepare = work, .work = work}));
    return samples.median();
  }

  Action launcher(const nlohmann::json& context, unsigned wave, u64 blocks, u32 rounds) {
    const PassSchedule settings{.stages = {}, .threads = utility_threads, .wave = wave};
    const Kernel kernel =
        render_kernel("check/probe.j2", "probe", context, engine_.target(), settings,
                      context.at("kind") == "lds" ? probe_lds_bytes : 0);
    return [this, blocks, function = engine_.load({kernel})[0],
            arguments = ProbeArguments{in_.data(), out_.data(), rounds, 0x9e3779b9}] {
      function->launch(stream(), {u32(blocks)}, &arguments);
    };
  }

  /// Copies the first `footprint` bytes over and over. A `run_bytes` of 0 goes straight through.
  double copy_rate(const char* type, u64 run_bytes, u64 footprint) {
    const u64 block_bytes = copied_thread_bytes * utility_threads;
    const u64 rows = run_bytes == 0 ? 1 : column_rows;
    const nlohmann::json context{{"kind", "copy"},
                                 {"type", type},
                                 {"run_bytes", run_bytes == 0 ? block_bytes : run_bytes},
                                 {"thread_bytes", copied_thread_bytes},
                                 {"blocks", footprint / block_bytes},
                                 {"rows", rows},
                                 {"row_bytes", footprint / rows}};
    return 2e-6 * double(bytes_) / milliseconds(launcher(context, 0, bytes_ / block_bytes, 0));
  }

  double copy(const std::string& name, const char* type, u64 run_bytes, u64 footprint) {
    note(name, copy_rate(type, run_bytes, footprint), "GB/s");
    return probes_[name];
  }

  void probe_memory() {
    const auto device_copy = [&] {
      device_.copy(stream(), Device::Direction::within, out_.data(), in_.data(), bytes_);
    };
    note("the driver's own copy", 2e-6 * double(bytes_) / milliseconds(device_copy), "GB/s");
    copy(memory_probe, "Quad", 0, bytes_);
    copy("copy, 8-byte accesses", "u64", 0, bytes_);
    copy("copy, 4-byte accesses", "u32", 0, bytes_);
    RatesBySize by_run;
    for (const u64 run : {512, 256, 128, 64, 32})
      by_run[run] = copy(formatted("copy, runs of {} bytes", run), "u64", run, bytes_);
    note(line_probe, double(line_size(by_run)), "bytes");
    const u64 cached = std::bit_floor(u64(engine_.target().cache_megabytes * 1e6 / 8));
    copy("copy within the cache", "Quad", 0, std::min(cached, bytes_));

    // A copy keeps its input and its output in the cache.
    RatesBySize by_live_bytes;
    for (u64 footprint = pow2(19); footprint <= std::min(bytes_, pow2(27)); footprint *= 2) {
      for (const u64 size : {footprint * 3 / 4, footprint})
        by_live_bytes[2 * size] = copy_rate("Quad", 0, size);
    }
    note(usable_cache_probe, double(usable_cache(by_live_bytes, probes_[memory_probe])) / 1e6,
         "MB");
  }

  static nlohmann::json issue_context(const char* kind, unsigned lds_stride) {
    return {{"kind", kind},
            {"chains", probe_chains},
            {"steps", probe_steps},
            {"lds_stride", lds_stride}};
  }

  /// Billions of operations a second.
  double rate(const char* kind, unsigned wave, unsigned lds_stride = 1) {
    const u64 blocks = u64{device_.info().units} * (on_host_ ? 8 : 32);
    const u32 rounds = on_host_ ? 4 : 128;
    const auto operations = double(blocks * utility_threads * rounds * probe_steps * probe_chains);
    return 1e-6 * operations /
           milliseconds(launcher(issue_context(kind, lds_stride), wave, blocks, rounds));
  }

  void probe_units() {
    const std::vector<unsigned> waves = engine_.buildable_target().wave_sizes;
    for (const unsigned wave : waves) {
      const std::string suffix = wave == waves.front() ? "" : formatted(", wave{}", wave);
      note(add_probe + suffix, rate("add", wave), "G/s");
      note(multiply_probe + suffix, rate("multiply", wave), "G/s");
      note("LDS reads" + suffix, 4 * rate("lds", wave), "GB/s");
      note("LDS reads in one bank" + suffix, 4 * rate("lds", wave, 32), "GB/s");
    }
  }

  void probe_launches() {
    constexpr unsigned count = 100;
    const Action launch = launcher(issue_context("add", 1), 0, 1, 0);
    const Action many = [&] {
      for (unsigned i = 0; i < count; ++i) launch();
    };
    note("launch in a stream", 1e3 * milliseconds(many) / count, "us");
    const GraphLauncher replay = device_.record(stream(), many);
    note("launch in a graph", 1e3 * milliseconds([&] { replay(stream()); }) / count, "us");
  }

  Engine& engine_;
  Device& device_;
  bool on_host_;
  u64 bytes_;
  Buffer in_;
  Buffer out_;
  Probes probes_;
};

}  // namespace

int probe_command(const Request& request, bool requires_gpu) {
  Engine engine(request.context, Engine::DeviceUse::required);
  if (requires_gpu) require_gpu(request, engine);
  const std::filesystem::path file = engine.settings().database_to_write(engine.target().arch);
  TuningDb database(file, TuningDb::Access::write);
  report("Probing {} ({}), into {}", engine.device()->info().name, engine.target().arch,
         file.string());
  database.set_probes(engine.model(), Prober(engine).run());
  return 0;
}

}  // namespace nttforge
