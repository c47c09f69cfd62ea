#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace nttforge {

/// Hands out one thing for each key, for as long as somebody holds it. Of two threads that want a
/// new one, the second waits for the first to make it.
template <class Thing>
class SharedThings {
 public:
  template <class Make>
  std::shared_ptr<Thing> get(const std::string& key, const Make& make) {
    std::unique_lock lock(mutex_);
    std::erase_if(entries_, [](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->thing.expired();
    });
    const std::shared_ptr<Entry> entry =
        entries_.try_emplace(key, std::make_shared<Entry>()).first->second;
    lock.unlock();

    const std::lock_guard making(entry->mutex);
    std::shared_ptr<Thing> thing = entry->thing.lock();
    if (thing) return thing;
    thing = make();
    lock.lock();
    entry->thing = thing;
    return thing;
  }

 private:
  struct Entry {
    std::mutex mutex;
    std::weak_ptr<Thing> thing;
  };

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
};

}  // namespace nttforge
