#include "tools/tune/kernel_store.hpp"

#include "runtime/digest.hpp"

namespace nttforge {

void KernelStore::request(const Schedule& schedule) {
  for (unsigned start = 0; const PassSchedule& pass : schedule.passes) {
    const auto [entry, is_new] = by_pass_.try_emplace({start, pass});
    if (is_new) {
      Kernel kernel =
          pass_kernel(shape_, engine_.target(), Pass::of(shape_, engine_.target(), pass, start));
      // The opening comment spells the schedule, even where a setting changes nothing else.
      const std::string_view body =
          std::string_view(kernel.source).substr(kernel.source.find("\n\n"));
      auto& code = by_text_[formatted("{} {} {}", digest(body), kernel.wave, kernel.cu_mode)];
      if (!code.valid()) {
        auto cached = engine_.cache().find(kernel);
        std::promise<std::string> ready;
        if (cached) ready.set_value(std::move(*cached));
        code = cached ? ready.get_future().share() : pool_.submit(kernel);
      }
      kernel.context.clear();  // a long sweep holds thousands of these
      entry->second = {std::move(kernel), code};
    }
    start += pass.bits();
  }
}

void KernelStore::keep_only(const std::vector<Schedule>& schedules) {
  pool_.drop_waiting();
  const auto was_dropped = [](const std::shared_future<std::string>& code) {
    try {
      return code.wait_for(std::chrono::seconds(0)) == std::future_status::ready &&
             code.get().empty();
    } catch (const Error&) {
      return false;
    }
  };
  std::erase_if(by_pass_, [&](const auto& entry) { return was_dropped(entry.second.code); });
  std::erase_if(by_text_, [&](const auto& entry) { return was_dropped(entry.second); });
  for (const Schedule& schedule : schedules) request(schedule);
}

std::vector<const KernelStore::Entry*> KernelStore::entries(const Schedule& schedule) const {
  std::vector<const Entry*> found;
  for (unsigned start = 0; const PassSchedule& pass : schedule.passes) {
    found.push_back(&by_pass_.at({start, pass}));
    start += pass.bits();
  }
  return found;
}

bool KernelStore::is_ready(const Schedule& schedule) const {
  return std::ranges::all_of(entries(schedule), [](const Entry* entry) {
    return entry->code.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
}

Candidate KernelStore::candidate(const Schedule& schedule) const {
  Candidate candidate{schedule, {}};
  for (const Entry* entry : entries(schedule))
    candidate.kernels.push_back({entry->kernel, entry->code.get()});
  return candidate;
}

}  // namespace nttforge
