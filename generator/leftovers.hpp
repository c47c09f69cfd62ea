// What a process must take with it when a signal ends it. The library handles no signal itself.
#pragma once

#include <functional>
#include <list>

namespace nttforge {

/// Something to remove when this object ends, or on `remove_leftovers` if that comes first.
/// Create the thing and its Leftover within one Unbroken.
class Leftover {
 public:
  explicit Leftover(std::function<void()> remove);
  Leftover(const Leftover&) = delete;
  ~Leftover();

 private:
  std::list<std::function<void()>>::iterator place_;
};

/// A step that tidies up after itself if it may finish, as a compiler or a transaction does.
class Unbroken {
 public:
  Unbroken();
  Unbroken(const Unbroken&) = delete;
  ~Unbroken();
};

/// Gives the unbroken steps some seconds to finish, and removes every leftover, the newest first.
/// From then on, a thread that starts or ends one of either stops there for good.
void remove_leftovers();

}  // namespace nttforge
