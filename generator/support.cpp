#include "generator/support.hpp"

#include <sched.h>

namespace nttforge {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (auto start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const auto end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 100;
  std::string shown;
  for (const char letter : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(letter);
    shown += byte >= ' ' && byte <= '~' ? std::string(1, letter) : formatted("\\x{:02x}", byte);
  }
  return formatted("'{}{}'", shown, text.size() > longest ? "..." : "");
}

unsigned usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::string size_text(u64 bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const unsigned unit = bytes == 0 ? 0 : floor_log2(bytes) / 10;
  return formatted("{:.4g} {}", double(bytes) / double(pow2(10 * unit)), units.at(unit));
}

}  // namespace nttforge
