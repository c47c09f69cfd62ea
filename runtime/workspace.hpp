#pragma once

#include "runtime/devices/device.hpp"

namespace nttforge {

/// A queue's own workspace for its direct calls, with what is known of the last call to use it.
class Workspace {
 public:
  explicit Workspace(Device& device) : device_(device) {}
  Workspace(const Workspace&) = delete;
  ~Workspace() { clear(); }

  /// Growing waits for the last call. If that throws, the workspace is empty.
  void reserve(u64 bytes);

  /// Memory for a call on `stream`, which is made to follow the last call if that went elsewhere.
  /// The call must put an event that follows it in `last_call`.
  void* take_turn(u64 bytes, Stream stream, const StreamIdentity& identity);
  std::shared_ptr<Event>& last_call() { return last_call_; }

  /// Says that all work on that stream has finished.
  void finished(const StreamIdentity& stream);

  /// Memory for a graph to keep: this very memory if no call may be using it, and otherwise new.
  /// `bytes` becomes its size.
  std::shared_ptr<void> hand_over(u64& bytes);

  /// Waits for the last call, and frees the memory.
  void clear();

 private:
  Device& device_;
  std::shared_ptr<void> memory_;
  u64 bytes_ = 0;  ///< What was reserved. After `hand_over` it is allocated again on demand.
  std::shared_ptr<Event> last_call_;
  StreamIdentity last_stream_;
};

}  // namespace nttforge
