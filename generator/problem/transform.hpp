// A Problem, checked and taken apart into what code, tables and calls each depend on.
#pragma once

#include <nttforge/problem.hpp>

#include "generator/problem/fields.hpp"

namespace nttforge {

/// Indices within one transform are 32-bit.
inline constexpr unsigned max_log_size = 32;

/// As many items as every launch has room to list.
inline constexpr unsigned few_items = 16;

/// In a range, where each has tables of its own.
inline constexpr u64 max_cosets = 256;

/// Everything that generated code depends on.
struct Shape {
  WordClass words;
  Op op = Op::forward;
  unsigned log_n = 0;
  unsigned log_blowup =
      0;  ///< 0 unless the operation is an LDE that gives all its cosets together.
  bool from_evaluations = false;
  bool shifted = false;  ///< Its tables hold a shift: of a coset, or of a negacyclic ring.
  Order order = Order::nn;
  Layout in_layout = Layout::contiguous;
  Layout out_layout = Layout::contiguous;
  bool rns = false;
  bool call_shift = false;  ///< The coefficients are multiplied by the powers of an argument.
  bool short_input = false;
  bool by_coset = false;  ///< An LDE as one shifted transform of n points for each coset.
  bool in2_evaluated = false;
  bool in2_shared = false;

  /// If not 0, a launch lists up to so many items, each with its own buffers. Otherwise its limbs
  /// lie packed in one buffer. This changes the code, but not the tuning key.
  unsigned listed_items = 0;

  unsigned input_bound = 1;
  unsigned root_exponent = 0;  ///< Goldilocks: the roots nest with 2^this, which has order 64.

  unsigned log_out() const { return log_n + log_blowup; }
  bool has_layout(Layout layout) const { return in_layout == layout || out_layout == layout; }

  bool can_work_in_place() const { return in_layout == out_layout && !by_coset; }

  /// Whether an input and its output have the same size and layout.
  bool has_alike_sides() const { return can_work_in_place() && log_blowup == 0 && !short_input; }

  bool walks_twice() const { return op == Op::multiply || from_evaluations; }
  bool reversed_in() const { return order == Order::rn || order == Order::rr; }
  bool reversed_out() const { return order == Order::nr || order == Order::rr; }

  /// The members that change the best schedule. Databases store this text.
  std::string key() const;

  /// With every other member too.
  std::string code_key() const;

  /// The shape whose schedules serve this one until it is tuned itself.
  Shape plainer() const;
};

/// What one modulus's tables are made from. Outputs are f(shift root^k) in either ring.
struct Limb {
  Integer modulus;
  Integer root;  ///< Of order 2^log_out.
  Integer shift;
  Integer first_coset = 1;  ///< With Shape::by_coset, coset i has the shift times this,
  Integer next_coset = 1;   ///< times the ith power of this.
};

/// How much data a call covers, and where. All in elements.
struct Extent {
  u64 batch = 1;
  unsigned limbs = 1;
  u64 in_stride = 0;
  u64 out_stride = 0;
  u64 in_length = 0;  ///< With Shape::short_input.
  u64 cosets = 1;     ///< With Shape::by_coset.
};

/// Where the elements of one buffer lie.
struct Strided {
  Layout layout;
  u64 points;
  u64 batch;
  unsigned limbs;
  u64 stride;
  u64 planes = 1;  ///< One for each coset. An index counts on through them.

  u64 rows() const { return planes * (layout == Layout::contiguous ? batch : points); }
  u64 tight_stride() const { return layout == Layout::contiguous ? limbs * points : batch; }
  u64 at(u64 transform, unsigned limb, u64 index) const {
    if (layout == Layout::interleaved) return index * stride + transform;
    const u64 plane = index < points ? 0 : index / points;
    return (plane * batch + transform) * stride + (limb - plane) * points + index;
  }
  /// From the first element to the last, padding included.
  u64 span() const { return at(batch - 1, limbs - 1, planes * points - 1) + 1; }
};

Strided input_of(const Shape& shape, const Extent& extent);
Strided second_input_of(const Shape& shape, const Extent& extent);
Strided output_of(const Shape& shape, const Extent& extent);

/// Makes strides of 0 tight, and refuses an extent that overlaps itself or no memory could hold.
Extent checked_extent(const Shape& shape, Extent extent);

struct Transform {
  Shape shape;
  std::vector<Limb> limbs;
  Form form = Form::plain;
  Extent extent;
  Extent given_extent;  ///< With 0 for a stride that was not given, and so follows a call's batch.
  bool calls_vary = false;  ///< It has no stated batch, or several limbs to choose among.

  /// Throws InvalidInput with the reason if the problem has no meaning.
  static Transform of(const Problem& given);

  Strided input() const { return input_of(shape, extent); }
  Strided second_input() const { return second_input_of(shape, extent); }
  Strided output() const { return output_of(shape, extent); }
  u64 input_bytes() const { return input().span() * shape.words.bytes; }
  u64 output_bytes() const { return output().span() * shape.words.bytes; }
  u64 second_input_bytes() const {
    return shape.op == Op::multiply ? second_input().span() * shape.words.bytes : 0;
  }
  u64 count() const { return extent.batch * extent.limbs; }

  /// Counts within a factor of two share their tuning.
  unsigned batch_bucket() const { return ceil_log2(count()); }

  /// The shift of one coset of a limb's output.
  Integer shift_of(unsigned limb, u64 coset) const;

  /// The same problem for another call, with no padding.
  Transform resized(u64 batch, unsigned limb_count) const;

  /// One line for people.
  std::string describe() const;
};

}  // namespace nttforge
