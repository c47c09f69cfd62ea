#include "tools/explain/profiler.hpp"

namespace nttforge {
namespace {

constexpr const char* pass_kernel_pattern = "_from[0-9]+_r";

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789_+-.,:";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos)
    return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + "'";
}

std::string one_call(const Request& request, const Target& target, const Schedule& schedule) {
  std::string command = "nttforge bench --once --arch " + shell_word(target.arch + target.features);
  if (const auto device = request.context.device) command += formatted(" --device {}", *device);
  if (!request.context.templates.empty())
    command += " --templates " + shell_word(request.context.templates);
  for (const auto& [flag, value] : request.flags)
    command += formatted(" {} {}", flag, shell_word(value));
  return command + " --schedule " + shell_word(schedule.to_string());
}

std::string ncu_metrics() {
  // l1tex__data_bank_conflicts_* is left out: it also counts clashes with global traffic.
  std::string metrics =
      "gpu__time_duration.sum,dram__bytes_read.sum,dram__bytes_write.sum,"
      "lts__t_sector_hit_rate.pct,smsp__inst_executed.sum,"
      "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum,"
      "memory_l1_wavefronts_shared,memory_l1_wavefronts_shared_ideal,"
      "sm__warps_active.avg.pct_of_peak_sustained_active";
  for (const char* pipe : {"alu", "fma", "uniform"})
    metrics += formatted(",sm__inst_executed_pipe_{}.avg.pct_of_peak_sustained_active", pipe);
  for (const char* wait : {"long_scoreboard", "short_scoreboard", "barrier", "math_pipe_throttle"})
    metrics += formatted(",smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", wait);
  return metrics;
}

/// rocprofv3 refuses more counters than the hardware can collect in one run.
std::vector<std::string> rocprof_counter_sets(const Target& target) {
  const bool rdna = target.is_rdna;
  return {formatted("SQ_WAVES SQ_INSTS_VALU SQ_INSTS_SALU SQ_INSTS_LDS {0}_HIT_sum {0}_MISS_sum",
                    rdna ? "GL2C" : "TCC"),
          formatted("SQ_WAVE_CYCLES SQ_WAIT_ANY SQ_WAIT_INST_ANY {0}_LDS_IDX_ACTIVE "
                    "{0}_LDS_BANK_CONFLICT FETCH_SIZE",
                    rdna ? "SQC" : "SQ")};
}

}  // namespace

std::vector<std::string> profiler_commands(const Request& request, const Target& target,
                                           const Schedule& schedule) {
  const std::string call = one_call(request, target, schedule);
  std::vector<std::string> commands;
  if (target.backend == Backend::cuda) {
    commands.push_back(
        formatted("ncu -k 'regex:{}' --metrics {} {}", pass_kernel_pattern, ncu_metrics(), call));
  } else if (target.backend == Backend::hip) {
    for (const std::string& counters : rocprof_counter_sets(target)) {
      commands.push_back(
          formatted("rocprofv3 --pmc {} --kernel-include-regex '{}' --output-format csv -- {}",
                    counters, pass_kernel_pattern, call));
    }
  }
  return commands;
}

}  // namespace nttforge
