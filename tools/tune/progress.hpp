#pragma once

#include "tools/tune/tuner.hpp"

namespace nttforge {

/// Reports each improvement and failure. On a terminal it also keeps a bar on the last line.
class Progress {
 public:
  /// With no `deadline`, the time left is guessed from the problems so far.
  Progress(std::size_t problems, std::optional<Clock::time_point> deadline)
      : problems_(problems), deadline_(deadline) {}
  Progress(const Progress&) = delete;
  ~Progress() { clear(); }

  void start(std::size_t index, const std::string& name);
  void on_trial(const Record& trial, bool is_notable);

  /// Makes way for other output.
  void clear() const;

 private:
  void draw() const;

  std::size_t problems_;
  std::optional<Clock::time_point> deadline_;
  Clock::time_point began_ = Clock::now();
  std::size_t index_ = 0;
  std::string name_;
  unsigned trials_ = 0;
  Clock::time_point problem_began_;
};

}  // namespace nttforge
