#include "tools/cli/signals.hpp"

#include <csignal>
#include <thread>

#include "generator/leftovers.hpp"

namespace nttforge {
namespace {

/// Leaves out those that the parent had us ignore, as nohup does.
sigset_t fatal_among(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_DFL) sigaddset(&set, signal);
  }
  return set;
}

/// While these are blocked the write fails instead, and its exception tidies up.
sigset_t raised_by_writes() { return fatal_among({SIGPIPE, SIGXFSZ}); }

}  // namespace

TidyOnSignals::TidyOnSignals() {
  const sigset_t from_writes = raised_by_writes();
  const sigset_t from_outside = fatal_among({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU});
  pthread_sigmask(SIG_BLOCK, &from_writes, nullptr);
  pthread_sigmask(SIG_BLOCK, &from_outside, nullptr);
  std::thread([from_outside] {
    int signal = 0;
    sigwait(&from_outside, &signal);
    pthread_sigmask(SIG_UNBLOCK, &from_outside, nullptr);  // a second one ends the process at once
    remove_leftovers();
    raise(signal);
  }).detach();
}

TidyOnSignals::~TidyOnSignals() {
  const Unbroken stops_here_after_a_signal;
  const sigset_t from_writes = raised_by_writes();
  pthread_sigmask(SIG_UNBLOCK, &from_writes, nullptr);
}

}  // namespace nttforge
