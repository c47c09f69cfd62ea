#pragma once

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
  double noise = 0;       ///< The relative spread of the samples.
  std::string problem;    ///< What was timed, for people.
  std::string toolchain;  ///< The generator, compiler and driver.
  std::string kernels;    ///< JSON: the resources of each kernel.
  std::string detail;     ///< Why it failed.
  std::string date;       ///< UTC; the database fills it in if it is empty.

  bool operator==(const Record&) const = default;
};

}  // namespace nttforge
