// Work that runs without the GIL, and so must live with Ctrl-C and with `fork`.
#pragma once

#include <functional>

namespace nttforge {

/// Releases the GIL for `work`. If it `may_be_long` it goes on a thread of its own, and an
/// exception from a signal handler, such as KeyboardInterrupt, stops it and is thrown.
void run_without_gil(const std::function<void()>& work, bool may_be_long);

/// Makes os.fork wait for that work, so that no child starts with a lock that nobody will release.
void make_forks_wait();

/// How many forks lie between this process and the one that imported the module.
unsigned fork_depth();

}  // namespace nttforge
