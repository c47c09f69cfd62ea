#include "runtime/graph_scratch.hpp"

#include "runtime/two_legs.hpp"

namespace nttforge {

void* GraphScratch::counters() {
  if (counters_) return counters_.get();
  // Zeroed now, on a stream apart, since a node that did it would slow every replay.
  std::shared_ptr<void> memory = device_->allocate_internal(counter_set_bytes);
  const std::shared_ptr<void> stream = device_->create_stream();
  device_->fill(stream.get(), memory.get(), 0, counter_set_bytes);
  device_->synchronize(stream.get());
  counters_ = std::move(memory);
  return counters_.get();
}

void* GraphScratch::workspace(u64 bytes, Workspace& of_queue) {
  if (bytes > workspace_bytes_) {
    workspaces_.push_back(of_queue.hand_over(bytes));
    workspace_bytes_ = bytes;
  }
  return workspaces_.back().get();
}

}  // namespace nttforge
