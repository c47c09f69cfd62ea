#include "runtime/pending_work.hpp"

#include "runtime/two_legs.hpp"

namespace nttforge {

PendingWork::~PendingWork() {
  for (const Track& track : tracks_) track.end->wait();
}

PendingWork::Track& PendingWork::take_track(const StreamIdentity& stream) {
  const std::lock_guard lock(mutex_);
  auto track = std::ranges::find_if(
      tracks_, [&](const Track& own) { return !own.in_use && own.stream == stream; });
  if (track == tracks_.end()) {
    track = std::ranges::find_if(
        tracks_, [](const Track& other) { return !other.in_use && other.end->is_reached(); });
    // A queue that still holds the old event must not come to wait for another stream.
    if (track != tracks_.end() && track->end.use_count() > 1) track->end = device_.create_event();
  }
  if (track == tracks_.end()) track = tracks_.insert(track, {stream, device_.create_event()});
  tracks_.splice(tracks_.end(), tracks_, track);
  track->stream = stream;
  track->in_use = true;
  return *track;
}

PendingWork::Entry::Entry(PendingWork& owner, Stream stream, const StreamIdentity& identity)
    : owner_(owner), stream_(stream), track_(owner.take_track(identity)) {}

PendingWork::Entry::~Entry() {
  track_.end->record(stream_);
  // A launch that is cut short leaves counts behind.
  if (std::uncaught_exceptions() > exceptions_) track_.counters_are_zero = false;
  const std::lock_guard lock(owner_.mutex_);
  track_.in_use = false;
}

void* PendingWork::Entry::counters() {
  if (!track_.counters) track_.counters = owner_.device_.allocate_internal(counter_set_bytes);
  if (!track_.counters_are_zero)
    owner_.device_.fill(stream_, track_.counters.get(), 0, counter_set_bytes);
  track_.counters_are_zero = true;
  return track_.counters.get();
}

}  // namespace nttforge
