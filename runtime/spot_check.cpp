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

std::optional<std::string> spot_check(const Engine& engine, const LoadedPlan& plan,
                                      const SparseInput& input) {
  const Transform& transform = plan.transform();
  const Shape& shape = transform.shape;
  const u64 bytes = shape.words.bytes;
  const u64 outputs = pow2(shape.log_out());
  const std::array limb{transform.extent.limbs - 1};
  const Extent one = checked_extent(shape, {});
  const Buffer in(engine.device(), pow2(shape.log_n) * bytes);
  const Buffer out(engine.device(), outputs * bytes);
  const Call call{in.data(),     shape.op == Op::multiply ? in.data() : nullptr,
                  out.data(),    1,
                  one.in_stride, one.out_stride,
                  limb};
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

  // An odd stride gives each register of the last pass, and many threads and blocks, a turn.
  std::map<u64, Integer> actual;
  for (u64 i = 0; i < spot_check_outputs; ++i) {
    const u64 position = i * 0x9e3779b97f4a7c15 % outputs;
    device.copy(stream, Device::Direction::to_host, actual[position].words.data(),
                static_cast<std::byte*>(out.data()) + position * bytes, bytes);
  }
  device.synchronize(stream);
  for (const auto& [position, value] : actual) {
    const Integer expected = sparse_output(transform, input, limb[0], position);
    if (value != expected)
      return formatted("output {} is {} and should be {}", position, value.to_string(),
                       expected.to_string());
  }
  return std::nullopt;
}

}  // namespace nttforge
