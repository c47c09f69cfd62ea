// What a leg does, as a flat list. The templates print it, and the cost model counts it:
//
//   StartStage Load Step  Reduce Put StartStage Get Step  Reduce Store
//
// A Load or a Get fills the registers and sets their placement, on which later operations act.
#pragma once

#include <variant>

#include "generator/lowering/lds_layout.hpp"
#include "generator/lowering/shift.hpp"
#include "generator/lowering/twists.hpp"

namespace nttforge {

/// Tells the cache about an access. templates/prelude.j2 says what each one does.
enum class Hint { none, widely, once, fresh };
constexpr auto spellings(Hint) { return std::array{"", "_widely", "_once", "_fresh"}; }

/// How one access sees a buffer.
struct View {
  std::string_view buffer;  ///< A member of the kernel's arguments.
  Layout layout;
  Weights addresses;  ///< Within one transform.
  bool reversed;
  Hint hint;
  bool is_short =
      false;  ///< Addresses from the call's `in_length` on hold zeros, and are not read.
  bool is_shared = false;  ///< One transform serves the batch.

  /// The weights of an element's index in natural order.
  Weights logical_index() const;
};

struct MemoryAccess {
  View view;
  Placement placement;
  unsigned vector_bits = 0;  ///< It moves 2^this adjacent elements at once.
};

/// Bounds are multiples of the modulus.
struct Load : MemoryAccess {
  unsigned bound;
};
struct Store : MemoryAccess {};

/// Has the cache fetch what a later block will load.
struct Prefetch : MemoryAccess {};

/// The two halves of an exchange through LDS. A Get first waits for the others' Puts.
struct Barrier {
  bool crosses_waves;
};
struct Put {
  Placement placement;
};
struct Get : Barrier {
  Placement placement;
};

/// Finds a stage's tables. It needs no data, so it comes before the wait for that.
struct StartStage : Phase {};

/// Brings every register below `bound`.
struct Reduce {
  unsigned bound;
  const char* purpose;  ///< Completes "Reduce ..., as".
};

struct Hold {};      ///< Keeps a copy of the registers.
struct Multiply {};  ///< By that copy.
struct Repeat {};    ///< The rest of the leg runs once for each coset, from that copy.

using Operation = std::variant<Load, Store, Prefetch, Put, Get, Barrier, StartStage, Step, Reduce,
                               Shift, Hold, Multiply, Repeat>;

/// A block loads a tile, transforms it and stores it.
struct Leg {
  Tile tile;
  LdsLayout lds;
  bool joins = false;  ///< Reads both operands of a product, and multiplies them.
  bool is_last = false;
  std::vector<Operation> operations;

  /// Whether a thread keeps a second copy of its elements.
  bool holds() const { return joins || tile.loop_bits > 0; }

  /// Fills `operations`, and adds their tables to the pass's.
  void list_operations(const Shape& shape, const Target& target, const PassSchedule& pass,
                       bool is_second, std::vector<Table>& tables);
};

}  // namespace nttforge
