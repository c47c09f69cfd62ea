#include "tools/tune/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/common/console.hpp"

namespace nttforge {
namespace {

constexpr std::size_t bar_width = 20;

double seconds_between(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

}  // namespace

void Progress::start(std::size_t index, const std::string& name) {
  index_ = index;
  name_ = name;
  trials_ = 0;
  problem_began_ = Clock::now();
  clear();
  draw();
}

void Progress::on_trial(const Record& trial, bool is_notable) {
  const std::string where = formatted("{}: trial {}, {:.1f} s", name_, ++trials_,
                                      seconds_between(problem_began_, Clock::now()));
  clear();
  if (trial.outcome == Outcome::wrong) {
    report("{}: WRONG RESULT from \"{}\". This is a bug in nttforge or in {}; please report it.",
           where, trial.schedule, trial.toolchain);
  } else if (!trial.detail.empty()) {
    report("{}: \"{}\" is left out: {}", where, trial.schedule, trial.detail);
  } else if (is_notable) {
    report("{}: {:.4g} ms {} for {}", where, trial.milliseconds, name_of(trial.outcome),
           trial.schedule);
  }
  draw();
}

void Progress::draw() const {
  winsize terminal{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0) return;
  const double spent = seconds_between(began_, Clock::now());
  const double left = deadline_ ? std::max(0.0, seconds_between(Clock::now(), *deadline_))
                                : spent / std::max<double>(index_, 1) * double(problems_ - index_);
  const auto filled = std::size_t(bar_width * spent / (spent + left + 1e-9));
  std::string line =
      formatted("[{:-<{}}] {}/{}", std::string(filled, '#'), bar_width, index_ + 1, problems_);
  if (deadline_ || index_ > 0) line += formatted(", {}:{:02} left", u64(left) / 60, u64(left) % 60);
  line += formatted(": {}, trial {}", name_, trials_);
  // A line that wrapped could not be drawn over.
  std::fputs(line.substr(0, (terminal.ws_col > 0 ? terminal.ws_col : 80) - 1).c_str(), stderr);
}

void Progress::clear() const {
  if (name_.empty() || isatty(STDERR_FILENO) == 0) return;
  std::fputs("\r\x1b[K", stderr);
}

}  // namespace nttforge
