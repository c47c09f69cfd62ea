#include <span>

#include "generator/math/prime_field.hpp"
#include "generator/parallel.hpp"
#include "generator/reference/reference.hpp"

namespace nttforge {
namespace {

constexpr unsigned log_grain = 14;  // what one core transforms within its cache
constexpr u64 grain = pow2(log_grain);

/// Data stays plain and constants are in Montgomery form, so that products are plain.
template <std::size_t N>
class Radix2 {
  using Value = typename Montgomery<N>::Value;
  using Vector = std::span<Value>;

 public:
  Radix2(const Transform& transform, unsigned limb) : transform_(transform), limb_index_(limb) {}

  /// `first` and `second` are scratch: as long as the output, and as the second operand.
  void run(const Operands& operands, u64 member, u64 coset, Vector first, Vector second,
           Words& output) const {
    const Vector x = first.first(pow2(shape_.log_n));
    gather(operands.in, transform_.input(), member, x);
    if (shape_.op == Op::inverse) {
      interpolate(x, limb_.root, limb_.shift);
    } else if (shape_.op == Op::multiply) {
      gather(operands.in2, transform_.second_input(), shape_.in2_shared ? 0 : member, second);
      multiply(x, second);
    } else if (shape_.op != Op::reorder) {
      if (shape_.from_evaluations)
        interpolate(x, field_.pow(limb_.root, pow2(shape_.log_blowup)), 1);
      parallel_for(first.size() - x.size(), grain, [&](u64 from, u64 end) {
        std::ranges::fill(first.subspan(x.size() + from, end - from), Value{});
      });
      evaluate(first, x.size(), transform_.shift_of(limb_index_, coset));
    }
    const bool reversed = shape_.op == Op::forward || shape_.op == Op::lde;
    scatter(first, reversed != shape_.reversed_out(), member, coset, output);
  }

 private:
  Value constant(const Integer& plain) const { return ring_.to_form(ring_.truncate(plain)); }

  void gather(const Words& input, const Strided& layout, u64 member, Vector x) const {
    const Value one = constant(1);
    parallel_for(x.size(), grain, [&](u64 first, u64 end) {
      for (u64 j = first; j < end; ++j) {
        const u64 position = shape_.reversed_in() ? reverse_bits(j, shape_.log_n) : j;
        x[j] = position < layout.points
                   ? ring_.truncate(input.get(layout.at(member, limb_index_, position)))
                   : Value{};
        if (shape_.op != Op::reorder) x[j] = ring_.mul(x[j], one);
      }
    });
  }

  void scatter(Vector x, bool reverse, u64 member, u64 coset, Words& output) const {
    const Strided layout = transform_.output();
    parallel_for(x.size(), grain, [&](u64 first, u64 end) {
      for (u64 k = first; k < end; ++k) {
        output.set(layout.at(member, limb_index_, coset * x.size() + k),
                   ring_.widen(x[reverse ? reverse_bits(k, shape_.log_out()) : k]));
      }
    });
  }

  /// x[j] *= scale base^j
  void twist(Vector x, const Integer& base, const Integer& scale) const {
    if (base == 1 && scale == 1) return;
    const Value step = constant(base);
    parallel_for(x.size(), grain, [&](u64 first, u64 end) {
      Value factor = ring_.mul(constant(scale), ring_.pow(step, first));
      for (u64 j = first; j < end; ++j, factor = ring_.mul(factor, step))
        x[j] = ring_.mul(x[j], factor);
    });
  }

  /// `ring` comes by value, or the compiler reloads the modulus after every store.
  static void butterflies(const Montgomery<N> ring, Value* low, u64 half, u64 count,
                          const Value* twiddles) {
    for (u64 j = 0; j < count; ++j) {
      const Value a = low[j];
      const Value b = low[j + half];
      low[j] = ring.add(a, b);
      low[j + half] = ring.mul(ring.sub(a, b), twiddles[j]);
    }
  }

  /// first, first root, first root^2...: by doubling, so that no product waits for the last.
  std::vector<Value> powers(const Value& first, Value root, u64 count) const {
    const Montgomery<N> ring = ring_;
    std::vector<Value> list(count, first);
    for (u64 known = 1; known < count; known *= 2, root = ring.mul(root, root)) {
      for (u64 j = 0; j < known; ++j) list[known + j] = ring.mul(list[j], root);
    }
    return list;
  }

  /// Decimation in frequency: natural input, bit-reversed output.
  void dft(Vector x, const Integer& plain_root) const {
    Value root = constant(plain_root);
    u64 half = x.size() / 2;
    for (; half >= grain; half /= 2, root = ring_.mul(root, root)) {
      // A run of the twiddles serves the same place in every block.
      const u64 run = std::clamp<u64>(half / 64, 512, grain);
      parallel_for(half, run, [&](u64 first, u64 /*end*/) {
        const std::vector<Value> twiddles = powers(ring_.pow(root, first), root, run);
        for (u64 low = first; low < x.size(); low += 2 * half)
          butterflies(ring_, &x[low], half, run, twiddles.data());
      });
    }
    std::vector<std::vector<Value>> levels;
    for (; half > 0; half /= 2, root = ring_.mul(root, root))
      levels.push_back(powers(constant(1), root, half));
    parallel_for(x.size(), grain, [&](u64 first, u64 end) {
      for (const std::vector<Value>& twiddles : levels) {
        const u64 size = twiddles.size();
        for (u64 low = first; low < end; low += 2 * size)
          butterflies(ring_, &x[low], size, size, twiddles.data());
      }
    });
  }

  static void reverse(Vector x) {
    const unsigned width = floor_log2(x.size());
    parallel_for(x.size(), grain, [&](u64 first, u64 end) {
      for (u64 i = first; i < end; ++i) {
        if (const u64 partner = reverse_bits(i, width); i < partner) std::swap(x[i], x[partner]);
      }
    });
  }

  void evaluate(Vector x, u64 coefficients, const Integer& shift) const {
    twist(x.first(coefficients), shift, 1);
    dft(x, limb_.root);
  }

  /// Natural order in and out.
  void interpolate(Vector x, const Integer& root, const Integer& shift) const {
    dft(x, field_.inverse(root));
    reverse(x);
    twist(x, field_.inverse(shift), field_.inverse(x.size()));
  }

  void multiply(Vector a, Vector b) const {
    evaluate(a, a.size(), limb_.shift);
    evaluate(b, b.size(), limb_.shift);
    const unsigned form_bits = transform_.form == Form::montgomery ? 8 * shape_.words.bytes : 0;
    const Value factor = ring_.to_form(constant(field_.inverse(field_.pow(2, form_bits))));
    parallel_for(a.size(), grain, [&](u64 first, u64 end) {
      for (u64 k = first; k < end; ++k) a[k] = ring_.mul(ring_.mul(a[k], b[k]), factor);
    });
    reverse(a);
    interpolate(a, limb_.root, limb_.shift);
  }

  const Transform& transform_;
  const Shape& shape_ = transform_.shape;
  unsigned limb_index_;
  const Limb& limb_ = transform_.limbs[limb_index_];
  PrimeField field_{limb_.modulus};
  Montgomery<N> ring_{limb_.modulus};
};

template <std::size_t N>
void transform_all(const Transform& transform, const Operands& operands, Words& output) {
  using Value = typename Montgomery<N>::Value;
  const u64 size = pow2(transform.shape.log_out());
  const u64 second_size = transform.shape.op == Op::multiply ? size : 0;
  // Many transforms are shared out among the cores; a few are each worked on by all of them.
  const u64 count = transform.count();
  const u64 cores = usable_cores();
  const u64 per_range = count >= cores ? ceil_div(count, cores) : count;
  const Words scratch(ceil_div(count, per_range) * (size + second_size), sizeof(Value));
  parallel_for(count, per_range, [&](u64 first, u64 end) {
    Value* const own =
        reinterpret_cast<Value*>(scratch.data()) + first / per_range * (size + second_size);
    std::optional<Radix2<N>> radix2;
    for (u64 i = first; i < end; ++i) {
      const u64 member = i % transform.extent.batch;
      if (i == first || member == 0)
        radix2.emplace(transform, unsigned(i / transform.extent.batch));
      for (u64 coset = 0; coset < transform.extent.cosets; ++coset)
        radix2->run(operands, member, coset, {own, size}, {own + size, second_size}, output);
    }
  });
}

}  // namespace

Words reference_output(const Transform& transform, const Operands& operands) {
  const Strided layout = transform.output();
  Words output(layout.span(), transform.shape.words.bytes);
  if (layout.stride != layout.tight_stride()) output.fill_bytes(poison);
  (transform.shape.words.bytes > 8 ? transform_all<4> : transform_all<1>)(transform, operands,
                                                                          output);
  return output;
}

}  // namespace nttforge
