#pragma once

#include <map>

#include "generator/names.hpp"

namespace nttforge {

enum class Outcome {
  measured,   ///< Checked and timed on the device.
  estimated,  ///< Compiled, and timed by the cost model.
  refused,    ///< The compiler failed or crashed.
  faulted,    ///< The device reported an error.
  hung,
  wrong,
};
constexpr auto spellings(Outcome) {
  return std::array{"measured", "estimated", "refused", "faulted", "hung", "wrong"};
}

/// What became of one schedule: a trial, and perhaps also a winner.
struct Record {
  std::string shape;    ///< Shape::key
  unsigned bucket = 0;  ///< Transform::batch_bucket
  std::string device;   ///< The card's name and number of units; empty for an estimate.
  Outcome outcome = Outcome::measured;
  std::string schedule;
  double milliseconds = 0;
  double noise = 0;       ///< The interquartile range of the samples over their median.
  std::string problem;    ///< What was timed, as command-line flags.
  std::string toolchain;  ///< The generator, compiler and driver.
  std::string kernels;    ///< JSON: [registers, LDS bytes, scratch bytes] for each kernel.
  std::string detail;     ///< Why it failed.
  std::string date;       ///< UTC, in ISO 8601.

  bool has_time() const { return outcome == Outcome::measured || outcome == Outcome::estimated; }
  bool is_noisy() const { return noise > 0.03; }

  auto operator<=>(const Record&) const = default;
};

/// Whether `challenger` should replace `holder` as a winner when they were not timed side by side:
/// a clean time beats a noisy one; then the faster wins if the times compare, else the newer.
inline bool is_better_founded(const Record& challenger, const Record& holder) {
  if (challenger.is_noisy() != holder.is_noisy()) return holder.is_noisy();
  if (challenger.problem == holder.problem && challenger.toolchain == holder.toolchain) {
    return challenger.milliseconds < holder.milliseconds;
  }
  return std::tie(challenger.date, challenger.schedule) > std::tie(holder.date, holder.schedule);
}

/// The present moment, as records spell it.
std::string date_now();

/// What `probe` measured on one card, by name.
using Probes = std::map<std::string, double>;

/// A code object in a packed database.
struct PackedCode {
  std::string source_digest;
  std::string bytes;
  std::string code_digest;
  std::string ran_on;  ///< The model of device that it has given right results on, if any.
};

}  // namespace nttforge
