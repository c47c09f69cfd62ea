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
  std::string kernels;    ///< JSON: [registers, LDS bytes, scratch bytes, source digest] each.
  std::string detail;     ///< Why it failed.
  std::string date;       ///< UTC, in ISO 8601.

  bool has_time() const { return outcome == Outcome::measured || outcome == Outcome::estimated; }
  bool is_noisy() const { return noise > 0.03; }

  auto operator<=>(const Record&) const = default;
};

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
