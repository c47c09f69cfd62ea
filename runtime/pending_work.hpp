// A plan's calls that may not have finished, outside graphs.
#pragma once

#include <list>
#include <mutex>

#include "runtime/devices/device.hpp"

namespace nttforge {

/// Keeps a track for each stream on which the plan has work: an event after its latest call, and
/// the counters that those calls share. Once the event is reached, any stream may take the track
/// over, so there are only as many as there have been streams with work pending at once.
class PendingWork {
  struct Track {
    StreamIdentity stream;
    std::shared_ptr<Event> end{};
    std::shared_ptr<void> counters{};
    bool counters_are_zero = false;
    bool in_use = false;  ///< A call is being enqueued, so `end` does not cover it yet.
  };

 public:
  /// Lasts while one call is enqueued, and then marks its end.
  class Entry {
   public:
    Entry(PendingWork& owner, Stream stream, const StreamIdentity& identity);
    Entry(const Entry&) = delete;
    ~Entry();

    /// Zero by the time that the stream's next work runs.
    void* counters();

    /// Is reached no sooner than the call has finished.
    const std::shared_ptr<Event>& end() const { return track_.end; }

   private:
    PendingWork& owner_;
    Stream stream_;
    Track& track_;
    int exceptions_ = std::uncaught_exceptions();
  };

  explicit PendingWork(Device& device) : device_(device) {}

  /// Waits for the calls, and for nothing that follows them or runs beside them.
  ~PendingWork();

 private:
  Track& take_track(const StreamIdentity& stream);

  Device& device_;
  std::mutex mutex_;
  std::list<Track> tracks_;  ///< The one that was taken longest ago comes first.
};

}  // namespace nttforge
