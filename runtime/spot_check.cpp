#include "runtime/spot_check.hpp"

#include <random>

namespace nttforge {

SparseInput covering_input(const Transform& transform) {
  constexpr unsigned window_bits = 6;
  constexpr unsigned window_step = 4;
  const PrimeField field(transform.limbs.back().modulus);
  const u64 n = pow2(transform.shape.log_n);
  std::mt19937_64 random(n);
  const u64 base = random();
  SparseInput input;
  for (unsigned low = 0; low == 0 || low < transform.shape.log_n; low += window_step) {
    for (u64 window = 0; window < pow2(window_bits); ++window) {
      Integer value;
      std::ranges::generate(value.words, std::ref(random));
      input[(base ^ (window << low)) % n] = field.reduce(value);
    }
  }
  return input;
}

std::vector<Integer> run_sparse(const Engine& engine, const LoadedPlan& plan, unsigned limb,
                                const SparseInput& input, const std::vector<u64>& positions) {
  const Shape& shape = plan.transform().shape;
  const u64 bytes = shape.words.bytes;
  const std::array limbs{limb};
  const Extent one = checked_extent(shape, {});
  const Buffer in(engine.device(), pow2(shape.log_n) * bytes);
  const Buffer out(engine.device(), pow2(shape.log_out()) * bytes);
  const Call call{in.data(),     shape.op == Op::multiply ? in.data() : nullptr,
                  out.data(),    1,
                  one.in_stride, one.out_stride,
                  limbs};
  const CheckedCall checked = plan.check(call, Memory::device).value();
  const Buffer workspace(engine.device(), checked.workspace_bytes);

  Device& device = *engine.device();
  Stream stream = engine.setup_stream();
  device.fill(stream, in.data(), 0, in.size());
  device.fill(stream, out.data(), poison, out.size());
  for (const auto& [position, value] : input) {
    device.copy(stream, Device::Direction::to_device,
                static_cast<std::byte*>(in.data()) + position * bytes, value.words.data(), bytes);
  }
  plan.launch_directly(checked, stream, device.identify(stream), workspace.data());

  std::vector<Integer> outputs(positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    device.copy(stream, Device::Direction::to_host, outputs[i].words.data(),
                static_cast<std::byte*>(out.data()) + positions[i] * bytes, bytes);
  }
  device.synchronize(stream);
  return outputs;
}

std::optional<std::string> spot_check(const Engine& engine, const LoadedPlan& plan,
                                      const SparseInput& input) {
  const Transform& transform = plan.transform();
  const unsigned limb = transform.extent.limbs - 1;
  // An odd stride gives each register of the last pass, and many threads and blocks, a turn.
  std::vector<u64> positions(std::min<u64>(spot_check_outputs, pow2(transform.shape.log_out())));
  for (u64 i = 0; i < positions.size(); ++i)
    positions[i] = i * 0x9e3779b97f4a7c15 % pow2(transform.shape.log_out());
  const std::vector<Integer> actual = run_sparse(engine, plan, limb, input, positions);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Integer expected = sparse_output(transform, input, limb, positions[i]);
    if (actual[i] != expected)
      return formatted("output {} is {} and should be {}", positions[i], actual[i].to_string(),
                       expected.to_string());
  }
  return std::nullopt;
}

}  // namespace nttforge
