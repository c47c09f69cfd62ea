#include "generator/axes.hpp"

#include <charconv>

namespace nttforge {
namespace {

constexpr std::array slabs{128U, 256U, 384U, 512U, 768U, 1024U, 1536U, 2048U, 3072U, 4096U, 8192U};

using Lack = std::optional<std::string>;
using Values = std::vector<unsigned>;

template <auto Field>
Axis::Member member() {
  using Type = std::remove_reference_t<decltype(PassSchedule{}.*Field)>;
  Axis::Member all{[](const PassSchedule& pass) { return unsigned(pass.*Field); },
                   [](PassSchedule& pass, unsigned value) { pass.*Field = Type(value); },
                   {}};
  if constexpr (std::is_same_v<Type, bool>) all.spellings = {"off", "on"};
  if constexpr (std::is_enum_v<Type>)
    std::ranges::copy(spellings(Type{}), std::back_inserter(all.spellings));
  return all;
}

template <class... Args>
Lack unless(bool fine, fmt::format_string<Args...> need, Args&&... args) {
  return fine ? Lack() : formatted(need, std::forward<Args>(args)...);
}

/// An axis whose values are the powers of two up to `Most::operator()`.
template <class Most>
Axis doubling(std::string_view name, Axis::Member member, Most /*most*/, long reach = 1) {
  const auto lack = [](const Situation& at, unsigned value) {
    return unless(std::has_single_bit(value) && value <= Most{}(at), "a power of two up to {}",
                  Most{}(at));
  };
  const auto offer = [](const Situation& at) {
    Values values{1};
    while (2 * values.back() <= Most{}(at)) values.push_back(2 * values.back());
    return values;
  };
  return {name, std::move(member), lack, offer, reach};
}

/// Of the caps that let the same number of blocks fit, only the highest is tried.
Values useful_caps(const Situation& at) {
  Values caps{0};
  const auto blocks = [&](unsigned cap) { return at.target.resident_blocks(at.pass.threads, cap); };
  for (const unsigned cap : register_caps) {
    if (cap == 0 || at.target.backend == Backend::host) continue;
    if (caps.back() != 0 && blocks(caps.back()) == blocks(cap)) caps.pop_back();
    caps.push_back(cap);
  }
  return caps;
}

}  // namespace

const std::vector<Axis>& axes() {
  using Pass = PassSchedule;
  using At = const Situation&;
  static const std::vector<Axis> all{
      doubling("threads", member<&Pass::threads>(), [](At) { return max_threads; }),
      doubling(
          "elements", member<&Pass::elements>(),
          [](At at) { return at.shape.words.most_elements(); }, 0),
      doubling("share", member<&Pass::share>(),
               [](At at) { return std::min<u64>(at.pass.threads, at.sharing); }),
      {"registers", member<&Pass::registers>(),
       [](At at, unsigned cap) {
         const unsigned most = at.target.most_registers(at.pass.threads);
         return unless(cap >= 24 && cap <= most, "a cap from 24 to {} for {} threads", most,
                       at.pass.threads);
       },
       useful_caps},
      {"wave", member<&Pass::wave>(),
       [](At at, unsigned size) {
         return unless(contains(at.target.wave_sizes, size), "a size that {} has", at.target.arch);
       },
       [](At at) {
         return at.target.wave_sizes.size() > 1 ? Values{0, at.target.wave_sizes[1]} : Values{0};
       }},
      doubling("pieces", member<&Pass::pieces>(), [](At at) { return at.shape.words.most_pieces; }),
      {"lag", member<&Pass::lag>(),
       [](At at, unsigned) { return unless(at.pass.waits(), "a second leg that waits"); },
       [](At) { return Values(lags.begin(), lags.end()); }, 2, false},
      {"slab", member<&Pass::slab>(),
       [](At at, unsigned) { return unless(at.pass.has_two_legs(), "two legs"); },
       [](At) { return Values(slabs.begin(), slabs.end()); }, 1, false},
      {"ahead", member<&Pass::ahead>(),
       [](At at, unsigned) {
         return unless(at.target.prefetches && !at.pass.has_two_legs() && !at.pass.loop,
                       "sm_90 or later, one leg and no loop");
       },
       [](At at) {
         return Values({0, at.resident_blocks});
       }},
      {"lds", member<&Pass::lds>()},
      {"form", member<&Pass::form>(), nullptr,
       [](At at) {
         return at.target.native_form == "portable" ? Values({0U}) : Values({0, 1});
       }},
      {"direct", member<&Pass::direct>()},
      {"preload", member<&Pass::preload>()},
      {"early", member<&Pass::early>(),
       [](At at, unsigned) { return unless(at.target.dependent_launch, "sm_90 or later"); }},
      {"evict", member<&Pass::evict>(),
       [](At at, unsigned) {
         return unless(at.shape.words.is_machine_word() && !at.pass.waits(),
                       "words of up to 64 bits, and no legs that wait, which always evict");
       }},
      {"vector", member<&Pass::vector>(),
       [](At at, unsigned) {
         return unless(at.shape.words.is_machine_word() && at.shape.has_layout(Layout::contiguous),
                       "contiguous transforms of words up to 64 bits");
       }},
      {"loop", member<&Pass::loop>(),
       [](At at, unsigned) { return unless(!at.pass.has_two_legs(), "one leg"); }},
      {"cu-mode", member<&Pass::cu_mode>(),
       [](At at, unsigned) { return unless(at.target.is_rdna, "an RDNA GPU"); }}};
  return all;
}

const Axis& Axis::named(std::string_view name) {
  const auto axis = std::ranges::find(axes(), name, &Axis::name);
  if (axis == axes().end()) fail("schedule: unknown setting {}", quote(name));
  return *axis;
}

unsigned Axis::parse(std::string_view text) const {
  if (member.spellings.empty()) return parse_setting(text, name);
  if (const auto index = index_of(member.spellings, text)) return *index;
  fail("schedule: {} is {}; it must be one of {}", name, quote(text),
       fmt::join(member.spellings, ", "));
}

std::vector<unsigned> Axis::values(const Situation& at) const {
  Values all = offer != nullptr ? offer(at) : Values();
  while (offer == nullptr && all.size() < member.spellings.size())
    all.push_back(unsigned(all.size()));
  return all;
}

void Axis::check(const Situation& at) const {
  static const PassSchedule usual;
  if (lack == nullptr || of(at.pass) == of(usual)) return;
  if (const Lack need = lack(at, of(at.pass)))
    fail("schedule: {}={} needs {}", name, text(of(at.pass)), *need);
}

unsigned parse_setting(std::string_view digits, std::string_view what) {
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || end != digits.end())
    fail("schedule: {} needs a number below 65536", quote(what));
  return number;
}

}  // namespace nttforge
