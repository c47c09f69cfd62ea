// A Problem, checked and taken apart into what code, tables and calls each depend on.
#pragma once

#include <nttforge/problem.hpp>

#include "generator/problem/fields.hpp"

namespace nttforge {

/// Indices within one transform are 32-bit.
inline constexpr unsigned max_log_size = 32;

/// Everything that generated code depends on.
struct Shape {
  WordClass words;
  Op op = Op::forward;
  unsigned log_n = 0;
  unsigned log_blowup = 0;  ///< 0 unless the operation is an LDE.
  bool from_evaluations = false;
  bool shifted = false;  ///< A coset or a negacyclic ring.
  Order order = Order::nn;
  Layout layout = Layout::contiguous;
  bool rns = false;
  unsigned input_bound = 1;
  unsigned root_exponent = 0;  ///< Goldilocks: the roots nest with 2^this, which has order 64.

  unsigned log_out() const { return log_n + log_blowup; }
  bool walks_twice() const { return op == Op::multiply || from_evaluations; }
  bool reversed_in() const { return order == Order::rn || order == Order::rr; }
  bool reversed_out() const { return order == Order::nr || order == Order::rr; }

  /// The members that change the best schedule. Databases store this text.
  std::string key() const;
};

/// What one modulus's tables are made from. Outputs are f(shift root^k) in either ring.
struct Limb {
  Integer modulus;
  Integer root;  ///< Of order 2^log_out.
  Integer shift;
};

/// How much data a call covers, and where. All in elements.
struct Extent {
  u64 batch = 1;
  unsigned limbs = 1;
  u64 in_stride = 0;
  u64 out_stride = 0;
};

/// Where the elements of one buffer lie.
struct Strided {
  Layout layout;
  unsigned log_size;
  u64 batch;
  unsigned limbs;
  u64 stride;

  u64 rows() const { return layout == Layout::contiguous ? batch : pow2(log_size); }
  u64 tight_stride() const { return layout == Layout::contiguous ? limbs * pow2(log_size) : batch; }
  u64 at(u64 transform, unsigned limb, u64 index) const {
    return layout == Layout::contiguous ? transform * stride + (u64{limb} << log_size) + index
                                        : index * stride + transform;
  }
  /// From the first element to the last, padding included.
  u64 span() const { return at(batch - 1, limbs - 1, pow2(log_size) - 1) + 1; }
};

Strided input_of(const Shape& shape, const Extent& extent);
Strided output_of(const Shape& shape, const Extent& extent);

/// Makes strides of 0 tight, and refuses an extent that overlaps itself or no memory could hold.
Extent checked_extent(const Shape& shape, Extent extent);

struct Transform {
  Shape shape;
  std::vector<Limb> limbs;
  Form form = Form::plain;
  Extent extent;
  Extent given_extent;  ///< With 0 for a stride that was not given, and so follows a call's batch.

  /// Throws InvalidInput with the reason if the problem has no meaning.
  static Transform of(const Problem& given);

  Strided input() const { return input_of(shape, extent); }
  Strided output() const { return output_of(shape, extent); }
  u64 input_bytes() const { return input().span() * shape.words.bytes; }
  u64 output_bytes() const { return output().span() * shape.words.bytes; }
  u64 count() const { return extent.batch * extent.limbs; }

  /// Counts within a factor of two share their tuning.
  unsigned batch_bucket() const { return ceil_log2(count()); }

  /// One line for people.
  std::string describe() const;
};

}  // namespace nttforge
