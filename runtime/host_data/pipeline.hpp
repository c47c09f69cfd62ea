// Transforms data in host memory. Each station takes parts of the batch up, through the plan and
// down again on a thread of its own, so one's copies overlap another's work.
#pragma once

#include "runtime/host_data/staging.hpp"
#include "runtime/loaded_plan.hpp"

namespace nttforge {

class HostPipeline {
 public:
  explicit HostPipeline(std::shared_ptr<Device> device);

  /// Returns when the output is complete. Bad input is refused before anything is written.
  void run(const LoadedPlan& plan, const CheckedCall& given);

 private:
  struct Station {
    std::shared_ptr<void> stream;
    std::shared_ptr<void> memory;
  };

  /// How a batch is cut.
  struct Parts {
    u64 size;
    u64 stations;
  };

  Parts cut(const LoadedPlan& plan, const CheckedCall& whole) const;
  void equip(u64 stations, u64 bytes);

  std::shared_ptr<Device> device_;
  std::vector<Station> stations_;
  u64 station_bytes_ = 0;
  std::vector<CopyLane> lanes_;
};

}  // namespace nttforge
