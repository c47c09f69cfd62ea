#include <CLI/CLI.hpp>

#include "tools/bench/bench.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/signals.hpp"
#include "tools/db/db.hpp"
#include "tools/explain/explain.hpp"
#include "tools/probe/probe.hpp"
#include "tools/report/report.hpp"
#include "tools/tune/compile_pool.hpp"
#include "tools/tune/judge.hpp"
#include "tools/tune/tune.hpp"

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
    request_.context.warn = [](const std::string& message) {
      report("nttforge: warning: {}", message);
    };
    add_tune();
    add_run();
    with_call(with_suite(on_problem("verify", "Check plans against the CPU",
                                    [this] { return verify_command(request_); })));
    add_bench();
    add_explain();
    add_emit();
    with_context(command("probe", "Measure the device's ceilings", [this] {
      return probe_command(request_, probe_requires_gpu_);
    })).add_flag("--require-device", probe_requires_gpu_, "Fail if there is no GPU");
    command("devices", "List devices and compilers", devices_command);
    add_db();
    with_context(command("report", "Draw the databases as one HTML page",
                         [this] { return report_command(request_, report_file_); }))
        .add_option("--out", report_file_, "The file to write, or -")
        ->type_name("FILE")
        ->required();
    add_workers();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      const std::vector<std::string> unknown = app_.remaining(true);
      fail("{}; see nttforge --help",
           unknown.empty() ? error.what() : "unknown argument " + quote(unknown[0]));
    }
    return status_;
  }

 private:
  CLI::App& command(const std::string& name, const std::string& help,
                    const std::function<int()>& action) {
    return *app_.add_subcommand(name, help)->callback([this, action] { status_ = action(); });
  }

  template <class Count>
  static void add_count(CLI::App& to, const std::string& flag, Count& value,
                        const std::string& help) {
    to.add_option_function<std::string>(
          flag,
          [flag, &value](const std::string& text) {
            value = unsigned(parse_count(text, flag, 1024));
          },
          help)
        ->type_name("N");
  }

  CLI::App& with_problem(CLI::App& sub) {
    for (const Flag& flag : problem_flags()) {
      const auto store = [this, flag](const std::string& text) {
        request_.flags[flag.name] = text;
      };
      sub.add_option_function<std::string>(flag.name, store, flag.help)
          ->type_name(flag.value)
          ->group("Problem");
    }
    return sub;
  }

  CLI::App& with_context(CLI::App& sub) {
    sub.add_option("--arch", request_.context.arch,
                   "gfx1100, sm_90, host... (default: the GPU's, else host)");
    add_count(sub, "--device", request_.context.device, "A GPU's number, as `devices` lists it");
    sub.add_option("--db", request_.context.database, "The folder of tuning databases")
        ->type_name("DIR");
    sub.add_flag_callback(
        "--no-shipped", [this] { request_.context.shipped_plans = false; },
        "Ignore the plans that come with nttforge");
    return sub;
  }

  CLI::App& with_templates(CLI::App& sub) {
    sub.add_option("--templates", request_.context.templates,
                   "Use this folder's templates in place of the stock ones")
        ->type_name("DIR");
    return sub;
  }

  CLI::App& on_problem(const std::string& name, const std::string& help,
                       const std::function<int()>& action) {
    CLI::App& sub = with_context(with_problem(command(name, help, action)));
    with_templates(sub).add_option("--schedule", request_.schedule,
                                   "Force a schedule, in the form that explain prints");
    return sub;
  }

  CLI::App& with_suite(CLI::App& sub) {
    sub.add_option("--suite", request_.suite,
                   "A built-in suite, or a CSV file with the columns name and flags");
    return sub;
  }

  void with_call(CLI::App& sub) {
    sub.add_option("--call", request_.call,
                   "packed (default); open, through a plan made with no batch; or items, one for "
                   "each transform")
        ->type_name("STYLE");
  }

  void add_tune() {
    CLI::App& sub = with_suite(on_problem("tune", "Sweep variants and store the winners",
                                          [this] { return tune_command(request_, tune_); }));
    sub.add_option("--budget", tune_.budget,
                   "Time for the whole command (default: 45s, or 6s a problem)")
        ->type_name("TIME");
    sub.add_option("--only", tune_.only, "Restrict an axis, as in threads=128,256 or lds=padded")
        ->type_name("AXIS=VALUES");
    sub.add_flag("--exhaustive", tune_.exhaustive,
                 "Try every pass in the space, with no budget unless one is given");
    add_count(sub, "--min-trials", tune_.min_trials,
              "Go on past the budget until each problem has had so many candidates");
    sub.add_flag("--verbose", tune_.verbose, "Report every trial, not only improvements");
    sub.add_option("--shard", tune_.shard, "Tune part I of the suite's N parts, counted from 0")
        ->type_name("I/N");
    sub.add_option("--timeout", tune_.timeout,
                   "When a compile or a candidate counts as hung (default: 60s)")
        ->type_name("TIME");
    add_count(sub, "--jobs", tune_.jobs,
              "Compiler processes (default: as many as cores and memory allow)");
    sub.add_flag("--require-device", tune_.require_device,
                 "Fail without the GPU, and store no estimates");
  }

  void add_run() {
    CLI::App& sub =
        on_problem("run", "Transform a file", [this] { return run_command(request_, run_); });
    sub.add_option("--in", run_.inputs, "The input, or - (twice for multiply)")
        ->type_name("FILE")
        ->required();
    sub.add_option("--out", run_.output, "The output, or -")->type_name("FILE")->required();
    sub.add_option("--format", run_.format, "text (default) or bin");
  }

  void add_bench() {
    CLI::App& sub = with_suite(
        on_problem("bench", "Time plans", [this] { return bench_command(request_, bench_); }));
    with_call(sub);
    auto* const hot =
        sub.add_flag("--hot", bench_.hot, "Time each call without clearing the cache first");
    auto* const steady = sub.add_flag("--steady", bench_.steady,
                                      "Time many calls in one graph, over rotating buffers")
                             ->excludes(hot);
    auto* const json =
        sub.add_option("--json-out", bench_.json_out, "Write primbench's JSON")->type_name("FILE");
    auto* const csv =
        sub.add_option("--csv-out", bench_.csv_out, "Write primbench's CSV")->type_name("FILE");
    auto* const once = sub.add_flag("--once", bench_.once,
                                    "Make one checked call and time nothing, for a profiler")
                           ->excludes(hot, steady, json, csv);
    sub.add_option("--compare", bench_.compare,
                   "Compare two JSON files, and fail if the second is slower")
        ->expected(2)
        ->type_name("OLD NEW")
        ->excludes(hot, steady, json, csv, once);
    sub.add_option("--filter", bench_.filter, "Take the rows whose names match")
        ->type_name("REGEX");
    sub.add_option("--seed", bench_.seed, "For the random input");
    for (const auto& [name, member, least, most, help] : method_settings) {
      sub.add_option(formatted("--{}", name), bench_.method.*member, help)
          ->check(CLI::Range(least, most))
          ->capture_default_str()
          ->excludes(steady)
          ->group("Method");
    }
  }

  void add_explain() {
    CLI::App& sub = on_problem("explain", "Say which schedule is used, why, and what it costs",
                               [this] { return explain_command(request_, explain_); });
    sub.add_flag("--json", explain_.json, "Print JSON");
    sub.add_option("--against", explain_.against, "Compare with a second schedule")
        ->type_name("SCHEDULE");
  }

  void add_emit() {
    CLI::App& sub = on_problem("emit", "Write the generated code",
                               [this] { return emit_command(request_, emit_); });
    sub.add_option("--what", emit_.what, "source (default), context, asm, object or templates");
    sub.add_option("--out", emit_.folder, "The folder to write to")->type_name("DIR")->required();
  }

  void add_db() {
    CLI::App* const db =
        app_.add_subcommand("db", "Manage tuning databases")->require_subcommand(1);
    const auto add = [&](const char* name, const char* help,
                         int (*action)(const Request&, const DbOptions&)) -> CLI::App& {
      return with_context(*db->add_subcommand(name, help)->callback([this, action] {
        status_ = action(request_, db_);
      }));
    };
    add("list", "List the winners; with --arch, the shipped ones too", db_list);
    CLI::App& text = add("export", "Write the winners as sorted text", db_export);
    text.add_option("--out", db_.output, "The file to write (default: standard output)")
        ->type_name("FILE");
    text.add_flag("--trials", db_.trials, "Write every trial too");
    add("import", "Take in exported text", db_import)
        .add_option("files", db_.inputs, "Exported files, or -")
        ->required();
    add("merge", "Take in other databases", db_merge)
        .add_option("sources", db_.inputs, "Database files, or their folders")
        ->required();
    add("check", "Look for damage", db_check);
    add_count(add("prune", "Delete slow trials; winners and failures stay", db_prune), "--keep",
              db_.keep, "Trials to keep for each problem (default: 20)");
    with_suite(
        with_problem(add("pack", "Write a read-only database of winners and their code", db_pack)))
        .add_option("--out", db_.output, "The folder to write to")
        ->type_name("DIR")
        ->required();
  }

  /// The processes that `tune` starts. The empty group keeps them out of the help.
  void add_workers() {
    const auto compile = [this] {
      Target target = Target::named(request_.context.arch);
      target.driver_major = driver_major_;
      serve_compiles(target);
      return 0;
    };
    const auto judge = [this] {
      Engine engine(request_.context, Engine::DeviceUse::required);
      serve_judgements(*device_judge(engine));
      return 0;
    };
    with_context(command("compile-worker", "", compile))
        .group("")
        ->add_option("--driver-major", driver_major_);
    with_templates(with_context(command("judge-worker", "", judge))).group("");
  }

  CLI::App app_{"Generates, tunes and runs number-theoretic transforms on GPUs.", "nttforge"};
  Request request_;
  TuneOptions tune_;
  RunOptions run_;
  BenchOptions bench_;
  EmitOptions emit_;
  DbOptions db_;
  std::string report_file_;
  ExplainOptions explain_;
  bool probe_requires_gpu_ = false;
  unsigned driver_major_ = 0;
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
    const TidyOnSignals tidy;
    return CommandLine().run(argc, argv);
  } catch (const InvalidInput& error) {
    return complain(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return complain("not enough host memory", failed);
  } catch (const std::exception& error) {
    return complain(error.what(), failed);
  }
}
