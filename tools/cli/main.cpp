#include <CLI/CLI.hpp>

#include "tools/cli/commands.hpp"
#include "tools/tune/compile_pool.hpp"

namespace nttforge {
namespace {

constexpr int failed = 1;
constexpr int bad_input = 2;

/// The command line's grammar. Parsing it runs the chosen command.
class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(1);
    app_.set_version_flag("--version", "nttforge " NTTFORGE_VERSION);
    request_.context.warn = [](const std::string& message) { report("nttforge: warning: {}", message); };
    add_tune();
    add_run();
    with_suite(on_problem("verify", "Check plans against the CPU", [this] { return verify_command(request_); }));
    add_bench();
    on_problem("explain", "Say which schedule is used, why, and what it costs", [this] { return explain_command(request_, json_); })
        .add_flag("--json", json_, "Print JSON");
    add_emit();
    command("devices", "List devices and compilers", devices_command);
    add_compile_worker();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      const std::vector<std::string> unknown = app_.remaining(true);
      fail("{}; see nttforge --help", unknown.empty() ? error.what() : "unknown argument " + quote(unknown[0]));
    }
    return status_;
  }

 private:
  CLI::App& command(const std::string& name, const std::string& help, const std::function<int()>& action) {
    return *app_.add_subcommand(name, help)->callback([this, action] { status_ = action(); });
  }

  static void add_count(CLI::App& to, const std::string& flag, unsigned& value, const std::string& help) {
    to.add_option_function<std::string>(flag, [flag, &value](const std::string& text) { value = unsigned(parse_count(text, flag, 1024)); }, help)->type_name("N");
  }

  CLI::App& on_problem(const std::string& name, const std::string& help, const std::function<int()>& action) {
    CLI::App& sub = command(name, help, action);
    for (const Flag& flag : problem_flags()) {
      const auto store = [this, flag](const std::string& text) { request_.flags[flag.name] = text; };
      sub.add_option_function<std::string>(flag.name, store, flag.help)->type_name(flag.value)->group("Problem");
    }
    sub.add_option("--arch", request_.context.arch, "gfx1100, sm_90, host... (default: the first GPU's, else host)");
    add_count(sub, "--device", request_.context.device, "Which of several devices");
    sub.add_option("--db", request_.context.database, "The folder of tuning databases")->type_name("DIR");
    sub.add_option("--schedule", request_.schedule, "Force a schedule, in the form that explain prints");
    return sub;
  }

  CLI::App& with_suite(CLI::App& sub) {
    sub.add_option("--suite", request_.suite, "A built-in suite, or a CSV file with the columns name and flags");
    return sub;
  }

  void add_tune() {
    CLI::App& sub = with_suite(on_problem("tune", "Sweep variants and store the winners", [this] { return tune_command(request_, tune_); }));
    sub.add_option("--budget", tune_.budget, "Time for the whole command (default: 45s, or 10s a problem)")->type_name("TIME");
    add_count(sub, "--jobs", tune_.jobs, "Compiler processes (default: one for each core)");
    sub.add_flag("--require-device", tune_.require_device, "Fail without the GPU, and store no estimates");
  }

  void add_run() {
    CLI::App& sub = on_problem("run", "Transform a file", [this] { return run_command(request_, run_); });
    sub.add_option("--in", run_.inputs, "The input, or - (twice for multiply)")->type_name("FILE")->required();
    sub.add_option("--out", run_.output, "The output, or -")->type_name("FILE")->required();
    sub.add_option("--format", run_.format, "text (default) or bin");
  }

  void add_bench() {
    CLI::App& sub = with_suite(on_problem("bench", "Time plans", [this] { return bench_command(request_, bench_); }));
    auto* const hot = sub.add_flag("--hot", bench_.hot, "Time each call without clearing the cache first");
    sub.add_flag("--steady", bench_.steady, "Time many calls in one graph, over rotating buffers")->excludes(hot);
    sub.add_option("--json-out", bench_.json_out, "Write primbench's JSON")->type_name("FILE");
    sub.add_option("--csv-out", bench_.csv_out, "Write primbench's CSV")->type_name("FILE");
  }

  void add_emit() {
    CLI::App& sub = on_problem("emit", "Write the generated code", [this] { return emit_command(request_, emit_); });
    sub.add_option("--what", emit_.what, "source (default), context, asm or object");
    sub.add_option("--out", emit_.folder, "The folder to write to")->type_name("DIR")->required();
  }

  void add_compile_worker() {
    const auto serve = [this] {
      serve_compiles(Target::named(request_.context.arch));
      return 0;
    };
    command("compile-worker", "Started by tune", serve).group("")->add_option("arch", request_.context.arch);
  }

  CLI::App app_{"Generates, tunes and runs number-theoretic transforms on GPUs.", "nttforge"};
  Request request_;
  TuneOptions tune_;
  RunOptions run_;
  BenchOptions bench_;
  EmitOptions emit_;
  bool json_ = false;
  int status_ = 0;
};

int complain(std::string_view message, int status) {
  report("nttforge: {}", message);
  return status;
}

}  // namespace
}  // namespace nttforge

int main(int argc, char** argv) {
  using namespace nttforge;
  try {
    return CommandLine().run(argc, argv);
  } catch (const InvalidInput& error) {
    return complain(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return complain("not enough host memory", failed);
  } catch (const std::exception& error) {
    return complain(error.what(), failed);
  }
}
