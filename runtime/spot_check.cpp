#include "runtime/spot_check.hpp"

#include <random>

#include "generator/parallel.hpp"

namespace nttforge {

SparseInput covering_input(const Transform& transform) {
  constexpr unsigned window_bits = 6;
  constexpr unsigned window_step = 4;
  const PrimeField field(transform.limbs.back().modulus);
  const u64 n = transform.input().points;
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
  const Transform one = plan.transform().resized(1, 1);
  const Buffer in(engine.device(), one.input_bytes());
  const Buffer out(engine.device(), one.output_bytes());
  const Buffer evaluations(engine.device(), shape.in2_evaluated ? in.size() : 0);
  Call call{in.data(), nullptr, out.data(), 1, one.extent.in_stride, one.extent.out_stride, limbs};
  if (shape.op == Op::multiply) call.in2 = shape.in2_evaluated ? evaluations.data() : in.data();
  const CheckedCall checked = plan.check(call, Memory::device).value();
  const Buffer workspace(engine.device(), checked.workspace_bytes());

  Device& device = *engine.device();
  Stream stream = engine.setup_stream();
  device.fill(stream, in.data(), 0, in.size());
  device.fill(stream, out.data(), poison, out.size());
  for (const auto& [position, value] : input) {
    device.copy(stream, Device::Direction::to_device,
                static_cast<std::byte*>(in.data()) + position * bytes, value.words.data(), bytes);
  }
  if (shape.in2_evaluated) {
    const u64 offset = input.begin()->first * bytes;
    device.fill(stream, evaluations.data(), 0, evaluations.size());
    device.copy(stream, Device::Direction::within,
                static_cast<std::byte*>(evaluations.data()) + offset,
                static_cast<std::byte*>(in.data()) + offset, bytes);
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
  const u64 outputs = transform.extent.cosets << transform.shape.log_out();
  // An odd stride gives each register of the last pass, and many threads and blocks, a turn.
  std::vector<u64> positions(std::min<u64>(spot_check_outputs, outputs));
  for (u64 i = 0; i < positions.size(); ++i) positions[i] = i * 0x9e3779b97f4a7c15 % outputs;
  const std::vector<Integer> actual = run_sparse(engine, plan, limb, input, positions);
  std::vector<Integer> expected(positions.size());
  parallel_for(positions.size(), 4, [&](u64 first, u64 end) {
    for (u64 i = first; i < end; ++i)
      expected[i] = sparse_output(transform, input, limb, positions[i]);
  });
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (actual[i] != expected[i])
      return formatted("output {} is {} and should be {}", positions[i], actual[i].to_string(),
                       expected[i].to_string());
  }
  return std::nullopt;
}

}  // namespace nttforge
