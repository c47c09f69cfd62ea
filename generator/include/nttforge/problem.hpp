#pragma once

#include <nttforge/fields.h>

#include <cstdint>
#include <nttforge/error.hpp>
#include <nttforge/integer.hpp>
#include <optional>
#include <vector>

namespace nttforge {

/// The named fields of fields.h, such as Field::bn254, or just nttforge::bn254.
#define NTTFORGE_ENUMERATOR(name, ...) name,
#define NTTFORGE_CONSTANT(name, ...) inline constexpr Field name = Field::name;
enum class Field { NTTFORGE_FIELDS(NTTFORGE_ENUMERATOR) };
NTTFORGE_FIELDS(NTTFORGE_CONSTANT)
#undef NTTFORGE_ENUMERATOR
#undef NTTFORGE_CONSTANT

/// With f the polynomial whose coefficients are x, W the root and S the shift:
enum class Op {
  forward,   ///< X[k] = f(S W^k), or f(W^(2k+1)) in a negacyclic ring.
  inverse,   ///< Undoes `forward`, 1/n included.
  lde,       ///< The n 2^log_blowup values f(S W^k).
  multiply,  ///< The product of two coefficient vectors in the ring.
  reorder,   ///< Only changes the order or the layout.
};

enum class Ring { cyclic, negacyclic };

/// Input order, then output order: natural or bit-reversed.
enum class Order { nn, nr, rn, rr };

enum class LdeFrom { coefficients, evaluations };

/// Whether the shift is part of the plan's tables, or each call may bring its own.
enum class ShiftFrom { plan, call };

/// Whether each transform of a batch has its own second operand, or all share one.
enum class In2Batch { own, shared };

/// A range of an LDE's cosets, inclusive.
struct Cosets {
  std::uint64_t first;
  std::uint64_t last;
};

/// A count that is 1 unless it is given, and remembers whether it was.
class Batch {
 public:
  constexpr Batch() = default;
  constexpr Batch(std::uint64_t count) : count_(count) {}

  constexpr operator std::uint64_t() const { return count_.value_or(1); }
  constexpr bool is_given() const { return count_.has_value(); }

 private:
  std::optional<std::uint64_t> count_;
};

/// Element j of transform t is at t * stride + j, or at j * stride + t (a row-major matrix).
enum class Layout { contiguous, interleaved };

/// How elements are stored. Only `multiply` depends on it.
enum class Form { plain, montgomery };

enum class Convention {
  plonky3,
  plonky2,
  winterfell,
  risc0,
  arkworks,
  gnark,
  seal,
  openfhe,
  lattigo
};

inline constexpr unsigned max_limbs = 128;

/// What to compute. A member left unset takes the convention's value, else its default.
struct Problem {
  std::optional<Field> field{};         ///< Goldilocks, unless `moduli` are given.
  std::vector<std::uint64_t> moduli{};  ///< Odd primes. Several make an RNS basis.
  unsigned log_n = 0;
  Batch batch{};  ///< Transforms per call; polynomials, for RNS. Leave it out if it varies.
  Op op = Op::forward;
  std::optional<Ring> ring{};
  std::optional<Order> order{};
  std::vector<Integer> roots{};  ///< One per modulus: of order n, 2n (negacyclic) or n 2^b (lde).
  std::optional<Integer> shift{};
  std::optional<unsigned> log_blowup{};  ///< Of an LDE; 1 by default.
  std::optional<LdeFrom> lde_from{};
  std::optional<Layout> layout{};
  std::uint64_t in_stride = 0;  ///< In elements; 0 means tight, for any call's batch.
  std::uint64_t out_stride = 0;
  std::optional<Form> form{};
  unsigned word_bits = 0;    ///< 32 or 64; 0 picks 32 if every modulus is below 2^31.
  unsigned input_bound = 1;  ///< Input is below this multiple of its modulus: 1, 2 or 4.
  std::optional<Convention> convention{};
  std::optional<Layout> in_layout{};  ///< One side's `layout`.
  std::optional<Layout> out_layout{};
  std::optional<std::uint64_t>
      in_length{};                 ///< Each input holds only so many values; the rest are 0.
  std::optional<Cosets> cosets{};  ///< An LDE gives just these, as [coset][transform][n].
  std::optional<ShiftFrom> shift_from{};
  std::optional<LdeFrom> in2_from{};  ///< `evaluations` are what `forward` gives in order nr.
  std::optional<In2Batch> in2_batch{};
};

/// The `count` largest primes below 2^bits that are 1 mod 2n, smallest first.
std::vector<std::uint64_t> ntt_primes(unsigned bits, unsigned count, unsigned log_n);

}  // namespace nttforge
