// A GPU fault ends its context, and only killing the process ends a hung kernel.
#include <nlohmann/json.hpp>

#include "tools/tune/judge.hpp"
#include "tools/tune/worker.hpp"

namespace nttforge {

// nlohmann/json finds these by their names.
void to_json(nlohmann::json& message, const Candidate& candidate) {
  message = {{"schedule", candidate.schedule.to_string()}, {"kernels", nlohmann::json::array()}};
  for (const auto& [kernel, code] : candidate.kernels) {
    message["kernels"].push_back(
        {kernel.name, kernel.threads, kernel.lds_bytes, kernel.awaits_input, as_binary(code)});
  }
}

void from_json(const nlohmann::json& message, Candidate& candidate) {
  candidate.schedule = Schedule::parse(message.at("schedule").get<std::string>());
  for (const nlohmann::json& parts : message.at("kernels")) {
    const Kernel kernel{.name = parts.at(0),
                        .source = {},
                        .context = {},
                        .threads = parts.at(1),
                        .lds_bytes = parts.at(2),
                        .awaits_input = parts.at(3)};
    candidate.kernels.push_back({kernel, from_binary(parts.at(4))});
  }
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, outcome, milliseconds, noise, detail)

namespace {

using nlohmann::json;

constexpr std::chrono::hours reference_patience{1};

class IsolatedJudge final : public Judge {
 public:
  IsolatedJudge(std::vector<std::string> command, std::chrono::milliseconds patience)
      : command_(std::move(command)), patience_(patience) {}

  void open(const Workload& workload) override {
    flags_ = workload.flags;
    sound_.reset();
    if (opening_) worker_.reset();
    send_problem();
  }

  bool is_ready() override {
    if (!worker_) send_problem();
    if (opening_ && worker_->has_reply()) finish_opening();
    return !opening_;
  }

  Verdict judge(const Candidate& candidate, double best_milliseconds) override {
    finish_opening();
    const auto judge_one = [&](const Candidate& one) -> Verdict {
      return ask({{"judge", one}, {"best", best_milliseconds}}, patience_);
    };
    // Opening the problem anew runs kernels too, and is all the control that there is at first.
    const auto control = [&] {
      finish_opening();
      if (sound_ && sound_->schedule != candidate.schedule) judge_one(*sound_);
    };
    try {
      Verdict verdict = attempt_fairly([&] { return judge_one(candidate); }, control);
      if (verdict.outcome == Outcome::measured && verdict.milliseconds < best_milliseconds)
        sound_ = candidate;
      return verdict;
    } catch (const Mishap&) {
      throw;
    } catch (const OutOfMemory&) {
      throw;
    } catch (const WorkerHung& error) {
      return {.outcome = Outcome::hung, .detail = error.what()};
    } catch (const Error& error) {
      return {.outcome = Outcome::faulted, .detail = error.what()};
    }
  }

  std::vector<Verdict> compare(const std::vector<Candidate>& finalists) override {
    finish_opening();
    try {
      return ask({{"compare", finalists}}, 4 * std::ssize(finalists) * patience_);
    } catch (const Error&) {
      return Judge::compare(finalists);  // one at a time, to find whose fault it was
    }
  }

 private:
  void send_problem() {
    if (!worker_) worker_.emplace(command_);
    worker_->send({{"open", flags_}});
    opening_ = true;
  }

  /// A failure here is no candidate's, so it ends the problem's sweep.
  void finish_opening() {
    if (!worker_) send_problem();
    if (!std::exchange(opening_, false)) return;
    receive(reference_patience);
  }

  json ask(const json& request, std::chrono::milliseconds patience) {
    worker_->send(request);
    return receive(patience);
  }

  json receive(std::chrono::milliseconds patience) {
    try {
      return worker_->receive(patience);
    } catch (const OutOfMemory&) {
      throw;
    } catch (const Error&) {
      worker_.reset();
      throw;
    }
  }

  std::vector<std::string> command_;
  std::chrono::milliseconds patience_;
  std::string flags_;
  std::optional<Worker> worker_;
  std::optional<Candidate> sound_;  ///< One that has worked on this problem.
  bool opening_ = false;
};

}  // namespace

std::unique_ptr<Judge> isolated_judge(std::vector<std::string> command,
                                      std::chrono::milliseconds patience) {
  return std::make_unique<IsolatedJudge>(std::move(command), patience);
}

void serve_judgements(Judge& judge) {
  serve([&](const json& request) -> json {
    if (request.contains("judge")) return judge.judge(request["judge"], request["best"]);
    if (request.contains("compare")) return judge.compare(request["compare"]);
    judge.open(workload_of(request.at("open").get<std::string>()));
    return nullptr;
  });
}

}  // namespace nttforge
