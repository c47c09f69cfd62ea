// A Schedule changes only the speed of a transform. docs/schedules.md describes its text form.
#pragma once

#include "generator/names.hpp"

namespace nttforge {

inline constexpr unsigned max_threads = 1024;
inline constexpr unsigned max_setting = 65535;

enum class Twiddles {
  table,       ///< Each twiddle is loaded.
  recurrence,  ///< One is loaded, and its powers are computed.
  product,     ///< The data is multiplied by entries of two small tables in turn.
};
constexpr auto spellings(Twiddles) { return std::array{"", "r", "p"}; }

enum class LdsStyle { linear, padded, swizzled };
constexpr auto spellings(LdsStyle) { return std::array{"linear", "padded", "swizzled"}; }

/// `native` is the vendor's assembly or its compiler's builtins; `portable` is plain C++.
enum class ArithmeticForm { native, portable };
constexpr auto spellings(ArithmeticForm) { return std::array{"native", "portable"}; }

/// A radix-2^bits transform in registers.
struct Stage {
  unsigned bits = 0;
  Twiddles twiddles = Twiddles::table;
  bool starts_leg = false;  ///< It works on a new tile, which it takes from the cache.

  auto operator<=>(const Stage&) const = default;
};

/// One kernel. Its tile holds threads * elements values. axes.cpp declares each setting.
struct PassSchedule {
  std::vector<Stage> stages;
  unsigned threads = 256;
  unsigned elements = 16;  ///< Per thread.
  unsigned share = 1;      ///< At least this many transforms of the batch share a block's twiddles.
  LdsStyle lds = LdsStyle::padded;
  unsigned registers = 0;  ///< A cap per thread; 0 leaves it to the compiler.
  unsigned wave = 0;       ///< 0 is the target's usual size.
  unsigned pieces = 1;  ///< 256-bit fields: multiply in pieces, by as many multiples of a twiddle.
  unsigned lag = 0;   ///< Tiles by which a second leg stays behind, beyond the chunk that it needs.
  unsigned slab = 0;  ///< Two legs are launched in turn on this many tiles, and never wait.
  unsigned ahead = 0;  ///< A block has the cache fetch the input of the block this many later.
  ArithmeticForm form = ArithmeticForm::native;
  bool direct = false;   ///< Never reorder through LDS just to lengthen memory runs.
  bool preload = false;  ///< Load a stage's twiddles before waiting for its data.
  bool early = false;    ///< Let the next kernel take its place on the device while this one runs.
  bool evict = false;    ///< Data that will not be read again is the first to leave the cache.
  bool vector = false;   ///< Move up to 16 bytes of adjacent elements in one access.
  bool loop = false;     ///< A block makes an LDE's cosets in turn, from one inverse transform.
  bool cu_mode = false;

  unsigned bits() const {
    unsigned total = 0;
    for (const Stage& stage : stages) total += stage.bits;
    return total;
  }

  /// The same settings with the stages of each leg.
  std::vector<PassSchedule> legs() const;

  bool has_two_legs() const { return std::ranges::any_of(stages, &Stage::starts_leg); }

  /// Whether its blocks wait for each other, through counters.
  bool waits() const { return has_two_legs() && slab == 0; }

  /// `code_only` leaves out the settings that change only the launch.
  std::string to_string(bool code_only = false) const;
  auto operator<=>(const PassSchedule&) const = default;
};

struct Schedule {
  std::vector<PassSchedule> passes;

  /// Checks the syntax alone; lowering checks that a schedule suits a problem and a target.
  static Schedule parse(std::string_view text);

  std::string to_string() const;
  auto operator<=>(const Schedule&) const = default;
};

}  // namespace nttforge
