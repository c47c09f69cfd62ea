#include "tools/check/workbench.hpp"

#include <future>

namespace nttforge {

// Device memory is taken first: a problem that does not fit is refused before any work.
Workbench::Workbench(Engine& engine, const Transform& transform, u64 seed)
    : engine_(engine),
      transform_(transform),
      stream_(engine.device()->create_stream()),
      queue_(engine.device(), stream()),
      in_(engine.device(), transform.input_bytes()),
      in2_(engine.device(), transform.shape.op == Op::multiply ? transform.input_bytes() : 0),
      out_(engine.device(), transform.output_bytes() + 2 * guard_bytes),
      operands_(Operands::random(transform, seed)) {
  queue_.upload(in_.data(), operands_.in.data(), in_.size());
  if (in2_.size() > 0) queue_.upload(in2_.data(), operands_.in2.data(), in2_.size());
}

void Workbench::compute_reference() {
  expected_ = Buffer(engine_.device(), out_.size());
  verdict_ = Buffer(engine_.device(), sizeof(u32));
  auto compare = std::async(std::launch::async,
                            [&] { return engine_.load({compare_kernel(engine_.target())})[0]; });
  const Words answer = reference_output(transform_, operands_);
  engine_.device()->fill(stream(), expected_.data(), poison, expected_.size());
  queue_.upload(static_cast<std::byte*>(expected_.data()) + guard_bytes, answer.data(),
                answer.size_bytes());
  compare_ = compare.get();
}

bool Workbench::output_is_expected() {
  // Many words to a thread on the CPU, where a thread is dear; enough threads to fill a GPU.
  const u64 words = out_.size() / sizeof(u32);
  const u64 blocks = std::min<u64>(ceil_div(words, u64{16} * utility_threads),
                                   u64{64} * engine_.device()->info().units);
  const CompareArguments arguments{
      static_cast<u32*>(out_.data()), static_cast<u32*>(expected_.data()),
      static_cast<u32*>(verdict_.data()), words, blocks * utility_threads};
  engine_.device()->fill(stream(), verdict_.data(), 0, verdict_.size());
  compare_->launch(stream(), {u32(blocks)}, &arguments);
  u32 differs = 1;
  queue_.download(&differs, verdict_.data(), sizeof differs);
  return differs == 0;
}

bool Workbench::matches(const Plan& plan) {
  engine_.device()->fill(stream(), out_.data(), poison, out_.size());
  queue_.execute(plan, call());
  return output_is_expected();
}

std::optional<bool> Workbench::matches_in_place(const Plan& plan) {
  // Otherwise input would be left in the output's padding, or the call would be refused.
  const Strided out = transform_.output();
  const bool covers_input =
      out.stride == out.tight_stride() && in_.size() <= transform_.output_bytes();
  const bool same_stride = transform_.extent.in_stride == out.stride;
  if (transform_.shape.log_blowup > 0 ? !covers_input : !same_stride) return std::nullopt;

  engine_.device()->fill(stream(), out_.data(), poison, out_.size());
  engine_.device()->copy(stream(), Device::Direction::within, output(), in_.data(), in_.size());
  queue_.execute(plan, {.in = output(), .in2 = in2_.data(), .out = output()});
  return output_is_expected();
}

bool Workbench::inputs_intact() {
  const auto intact = [&](const Buffer& buffer, const Words& original) {
    const Words now(original.size(), transform_.shape.words.bytes);
    queue_.download(now.data(), buffer.data(), buffer.size());
    return now == original;
  };
  return intact(in_, operands_.in) && (in2_.size() == 0 || intact(in2_, operands_.in2));
}

Integer Workbench::read_output(Element element) {
  const unsigned bytes = transform_.shape.words.bytes;
  const u64 index = transform_.output().at(element.member, element.limb, element.position);
  Integer value;
  queue_.download(value.words.data(), static_cast<std::byte*>(output()) + index * bytes, bytes);
  return value;
}

}  // namespace nttforge
