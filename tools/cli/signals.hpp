#pragma once

namespace nttforge {

/// While it lives, a signal that would end the process first removes its leftovers. Make it before
/// any thread.
class TidyOnSignals {
 public:
  TidyOnSignals();
  TidyOnSignals(const TidyOnSignals&) = delete;
  ~TidyOnSignals();
};

}  // namespace nttforge
