#include <mutex>

#include "generator/math/prime_field.hpp"
#include "generator/parallel.hpp"
#include "generator/reference/reference.hpp"

namespace nttforge {
namespace {

constexpr u64 terms_per_task = 1 << 16;

/// The sums that define each operation, for one transform of the batch.
template <std::size_t N>
class Definition {
  using Value = typename Montgomery<N>::Value;

 public:
  /// Reads one member of `operands`, or else `sparse`.
  Definition(const Transform& transform, const Operands* operands, const SparseInput* sparse,
             u64 member, unsigned limb)
      : transform_(transform),
        operands_(operands),
        sparse_(sparse),
        member_(member),
        limb_index_(limb) {}

  Integer output(u64 position) const {
    const Shape& shape = transform_.shape;
    const u64 coset = position >> shape.log_out();
    position %= pow2(shape.log_out());
    const u64 k = shape.reversed_out() ? reverse_bits(position, shape.log_out()) : position;
    if (shape.op == Op::reorder) return stored(&Operands::in, k);
    if (shape.op == Op::multiply)
      return without_form(sparse_ != nullptr && shape.in2_evaluated ? product_with_one_evaluation(k)
                                                                    : product(k));
    if (shape.op == Op::inverse) {
      const Integer sum = polynomial_at(field_.inverse(field_.pow(limb_.root, k)));
      return field_.mul(sum, field_.inverse(field_.mul(n_, field_.pow(limb_.shift, k))));
    }
    const Integer point =
        field_.mul(transform_.shift_of(limb_index_, coset), field_.pow(limb_.root, k));
    return shape.from_evaluations ? interpolant_at(point) : polynomial_at(point);
  }

 private:
  Value form(const Integer& plain) const { return ring_.to_form(ring_.truncate(plain)); }

  /// From an input's index to its stored position, or back.
  u64 reorder(u64 j) const {
    return transform_.shape.reversed_in() ? reverse_bits(j, transform_.shape.log_n) : j;
  }

  Integer stored(Words Operands::*operand, u64 j) const {
    if (operands_ == nullptr) {
      const auto found = sparse_->find(reorder(j));
      return found != sparse_->end() ? found->second : 0;
    }
    const Strided layout =
        operand == &Operands::in ? transform_.input() : transform_.second_input();
    if (reorder(j) >= layout.points) return 0;
    return (operands_->*operand)
        .get(layout.at(std::min(member_, layout.batch - 1), limb_index_, reorder(j)));
  }

  Value element(Words Operands::*operand, u64 j) const { return form(stored(operand, j)); }

  /// Adds up part(first, end), in Montgomery form, over ranges of the indices below n.
  template <class Part>
  Integer sum(const Part& part) const {
    Value total{};
    if (sparse_ != nullptr) {
      for (const auto& [position, value] : *sparse_)
        total = ring_.add(total, part(reorder(position), reorder(position) + 1));
      return ring_.widen(ring_.from_form(total));
    }
    std::mutex mutex;
    parallel_for(n_, terms_per_task, [&](u64 first, u64 end) {
      const Value value = part(first, end);
      const std::lock_guard lock(mutex);
      total = ring_.add(total, value);
    });
    return ring_.widen(ring_.from_form(total));
  }

  Integer polynomial_at(const Integer& point) const {
    const Value z = form(point);
    return sum([&](u64 first, u64 end) {
      Value horner{};
      for (u64 j = end; j-- > first;)
        horner = ring_.add(ring_.mul(horner, z), element(&Operands::in, j));
      return ring_.mul(horner, ring_.pow(z, first));
    });
  }

  /// The barycentric formula: (z^n - 1) / n times the sum of x[j] w^j / (z - w^j).
  Integer interpolant_at(const Integer& point) const {
    const Value z = form(point);
    const Value root = ring_.pow(form(limb_.root), pow2(transform_.shape.log_blowup));
    const Value scale = form(field_.mul(field_.sub(field_.pow(point, n_), 1), field_.inverse(n_)));
    return sum([&](u64 first, u64 end) {
      Value numerator{};
      Value denominator = form(1);
      Value node = ring_.pow(root, first);
      for (u64 j = first; j < end; ++j, node = ring_.mul(node, root)) {
        if (node == z)
          return element(&Operands::in, j);  // and the scale is zero for all the others
        const Value gap = ring_.sub(z, node);
        const Value term = ring_.mul(element(&Operands::in, j), node);
        numerator = ring_.add(ring_.mul(numerator, gap), ring_.mul(term, denominator));
        denominator = ring_.mul(denominator, gap);
      }
      return ring_.mul(ring_.mul(numerator, scale), ring_.pow(denominator, limb_.modulus - 2));
    });
  }

  /// X^n is shift^n: 1 in a cyclic ring, and -1 in a negacyclic one.
  Integer product(u64 k) const {
    const Value wrap = form(field_.pow(limb_.shift, n_));
    return sum([&](u64 first, u64 end) {
      Value total{};
      for (u64 j = first; j < end; ++j) {
        const Value term =
            ring_.mul(element(&Operands::in, j), element(&Operands::in2, (n_ + k - j) % n_));
        total = ring_.add(total, j <= k ? term : ring_.mul(term, wrap));
      }
      return total;
    });
  }

  /// Interpolates what is zero at all points but one, where the second operand is not.
  Integer product_with_one_evaluation(u64 k) const {
    const auto& [position, value] = *sparse_->begin();
    const Integer point = field_.mul(
        limb_.shift, field_.pow(limb_.root, reverse_bits(position, transform_.shape.log_n)));
    return field_.mul(field_.mul(polynomial_at(point), value),
                      field_.inverse(field_.mul(n_, field_.pow(point, k))));
  }

  Integer without_form(const Integer& plain) const {
    const unsigned form_bits =
        transform_.form == Form::montgomery ? 8 * transform_.shape.words.bytes : 0;
    return field_.mul(plain, field_.inverse(field_.pow(2, form_bits)));
  }

  const Transform& transform_;
  const Operands* operands_;
  const SparseInput* sparse_;
  u64 member_;
  unsigned limb_index_;
  const Limb& limb_ = transform_.limbs[limb_index_];
  u64 n_ = pow2(transform_.shape.log_n);
  PrimeField field_{limb_.modulus};
  Montgomery<N> ring_{limb_.modulus};
};

template <class... Args>
Integer defined_output(u64 position, const Transform& transform, Args... args) {
  return transform.shape.words.bytes > 8 ? Definition<4>(transform, args...).output(position)
                                         : Definition<1>(transform, args...).output(position);
}

}  // namespace

Integer direct_output(const Transform& transform, const Operands& operands, Element output) {
  return defined_output(output.position, transform, &operands, nullptr, output.member, output.limb);
}

Integer sparse_output(const Transform& transform, const SparseInput& input, unsigned limb,
                      u64 position) {
  return defined_output(position, transform, nullptr, &input, u64{0}, limb);
}

}  // namespace nttforge
