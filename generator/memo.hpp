#pragma once

#include <map>
#include <mutex>

namespace nttforge {

/// Remembers a pure function's latest results, some thousands of them. Thread-safe.
template <class Key, class Value>
class Memo {
 public:
  template <class Compute>
  Value get(const Key& key, const Compute& compute) {
    std::unique_lock lock(mutex_);
    if (const auto known = values_.find(key); known != values_.end()) return known->second;
    lock.unlock();
    Value value = compute();
    lock.lock();
    if (values_.size() == capacity) values_.clear();
    values_.emplace(key, value);
    return value;
  }

 private:
  static constexpr std::size_t capacity = 1 << 14;

  std::mutex mutex_;
  std::map<Key, Value> values_;
};

}  // namespace nttforge
