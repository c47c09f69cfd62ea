#include "runtime/workspace.hpp"

namespace nttforge {

void Workspace::reserve(u64 bytes) {
  if (bytes == 0 || (memory_ && bytes <= bytes_)) return;
  bytes = std::max(bytes, bytes_);
  clear();
  memory_ = device_.allocate_internal(bytes);
  bytes_ = bytes;
}

void* Workspace::take_turn(u64 bytes, Stream stream, const StreamIdentity& identity) {
  reserve(bytes);
  if (last_call_ && last_stream_ != identity) last_call_->hold_back(stream);
  last_stream_ = identity;
  return memory_.get();
}

void Workspace::finished(const StreamIdentity& stream) {
  if (stream == last_stream_) last_call_.reset();
}

std::shared_ptr<void> Workspace::hand_over(u64& bytes) {
  const bool is_idle = !last_call_ || last_call_->is_reached();
  if (!memory_ || bytes > bytes_ || !is_idle) return device_.allocate_internal(bytes);
  bytes = bytes_;
  last_call_.reset();
  return std::exchange(memory_, nullptr);
}

void Workspace::clear() {
  if (last_call_) std::exchange(last_call_, nullptr)->wait();
  memory_.reset();
  bytes_ = 0;
}

}  // namespace nttforge
