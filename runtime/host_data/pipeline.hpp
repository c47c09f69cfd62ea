// Transforms data in host memory. Each station takes parts of the batch up, through the plan and
// down again on a thread of its own, so one's copies overlap another's work.
#pragma once

#include <future>

#include "runtime/host_data/host_call.hpp"

namespace nttforge {

class HostPipeline {
 public:
  explicit HostPipeline(std::shared_ptr<Device> device);

  /// A smaller copy is quicker through the driver than on several threads.
  static constexpr u64 least_staged_bytes = 16 << 20;

  /// Returns when the output is complete. Bad input is refused before anything is written.
  void run(const LoadedPlan& plan, const CheckedCall& whole);

  void upload(void* to, const void* from, u64 bytes);
  void download(void* to, const void* from, u64 bytes);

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

  Parts cut(const HostCall& call) const;
  void run_parts(HostCall& call, const std::shared_future<void>& values_checked);
  void equip(u64 stations, u64 bytes);

  std::shared_ptr<Device> device_;
  std::vector<Station> stations_;
  u64 station_bytes_ = 0;
  std::vector<CopyLane> lanes_;
};

}  // namespace nttforge
