// Small helpers that every layer uses.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <nttforge/error.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nttforge {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using u128 = unsigned __int128;

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, compiled once: inlining the header-only library doubles every file's build time.
template <class... Args>
std::string formatted(fmt::format_string<Args...> pattern, Args&&... args) {
  return format_arguments(pattern, fmt::make_format_args(args...));
}

template <class Failure = InvalidInput, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Failure(formatted(message, std::forward<Args>(args)...));
}

constexpr u64 pow2(unsigned exponent) { return u64{1} << exponent; }
constexpr unsigned floor_log2(u64 value) { return 63 - std::countl_zero(value); }
constexpr unsigned ceil_log2(u64 value) { return value <= 1 ? 0 : floor_log2(value - 1) + 1; }
constexpr u64 ceil_div(u64 value, u64 divisor) { return (value + divisor - 1) / divisor; }

constexpr u64 reverse_bits(u64 value, unsigned width) {
  value = ((value >> 1) & 0x5555555555555555) | ((value & 0x5555555555555555) << 1);
  value = ((value >> 2) & 0x3333333333333333) | ((value & 0x3333333333333333) << 2);
  value = ((value >> 4) & 0x0f0f0f0f0f0f0f0f) | ((value & 0x0f0f0f0f0f0f0f0f) << 4);
  return width == 0 ? 0 : __builtin_bswap64(value) >> (64 - width);
}

template <class Range, class Value>
inline std::optional<unsigned> index_of(const Range& range, const Value& value) {
  const auto index = std::find(range.begin(), range.end(), value) - range.begin();
  return index < std::ssize(range) ? std::optional(unsigned(index)) : std::nullopt;
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// A stable sort, so that equal keys give the same code with every standard library.
template <class T, class Key>
void sort_by(std::vector<T>& items, Key key) {
  std::vector<std::pair<decltype(key(items[0])), std::size_t>> order(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) order[i] = {key(items[i]), i};
  std::sort(order.begin(), order.end());
  std::vector<T> unsorted = std::exchange(items, {});
  items.reserve(order.size());
  for (const auto& entry : order) items.push_back(std::move(unsorted[entry.second]));
}

/// The non-empty parts of `text` between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Users' text as it may stand in a one-line message: quoted, printable and short.
std::string quote(std::string_view text);

/// The cores that this process may run on, which a batch scheduler may have narrowed.
unsigned usable_cores();

/// "1.5 GiB"
std::string size_text(u64 bytes);

}  // namespace nttforge
