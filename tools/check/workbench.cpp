#include "tools/check/workbench.hpp"

#include <future>
#include <numeric>
#include <random>

namespace nttforge {

// Device memory is taken first: a problem that does not fit is refused before any work.
Workbench::Workbench(Engine& engine, const Transform& transform, u64 seed, CallStyle style)
    : engine_(engine),
      transform_(transform),
      stream_(engine.device()->create_stream()),
      queue_(engine.device(), stream()),
      in_(engine.device(), transform.input_bytes()),
      in2_(engine.device(), transform.second_input_bytes()),
      out_(engine.device(), transform.output_bytes() + 2 * guard_bytes),
      operands_(Operands::random(transform, seed)),
      style_(style),
      limbs_(transform.extent.limbs),
      call_(call_on(in_.data(), in2_.data(), output())) {
  std::iota(limbs_.begin(), limbs_.end(), 0);
  queue_.upload(in_.data(), operands_.in.data(), in_.size());
  if (in2_.size() > 0) queue_.upload(in2_.data(), operands_.second().data(), in2_.size());
}

std::shared_ptr<const LoadedPlan> Workbench::plan(std::string_view schedule) const {
  Transform planned = transform_;
  if (style_ != CallStyle::packed) {
    planned = transform_.resized(1, transform_.extent.limbs);
    planned.given_extent = planned.extent;
    planned.calls_vary = true;
  }
  // Where the plan will hold one schedule alone, that one lists the items.
  if (style_ == CallStyle::items &&
      (!schedule.empty() || engine_.target().backend == Backend::host)) {
    planned.shape.listed_items = few_items;
    planned.calls_vary = false;
  }
  return engine_.plan(planned, schedule);
}

Call Workbench::call_on(const void* in, const void* in2, void* out) {
  const Shape& shape = transform_.shape;
  const Extent& extent = transform_.extent;
  Call call{in, in2, out, extent.batch, extent.in_stride, extent.out_stride, limbs_};
  if (shape.call_shift) call.shift = transform_.limbs[0].shift;
  if (style_ != CallStyle::items) return call;

  const bool is_whole = shape.has_layout(Layout::interleaved) || shape.by_coset;
  std::vector<Item>& items = item_lists_.emplace_back();
  for (u64 member = 0; member < (is_whole ? 1 : extent.batch); ++member) {
    for (unsigned limb = 0; limb < extent.limbs; ++limb) {
      const auto at = [&](const void* buffer, const Strided& layout) -> void* {
        if (buffer == nullptr) return nullptr;
        return static_cast<std::byte*>(const_cast<void*>(buffer)) +
               layout.at(std::min(member, layout.batch - 1), limb, 0) * shape.words.bytes;
      };
      items.push_back({limb, at(in, transform_.input()), at(out, transform_.output()),
                       at(in2, transform_.second_input())});
    }
  }
  std::ranges::shuffle(items, std::mt19937(items.size()));
  return {.batch = is_whole ? extent.batch : 1,
          .in_stride = is_whole ? extent.in_stride : input_of(shape, extent).points,
          .out_stride = is_whole ? extent.out_stride : pow2(shape.log_out()),
          .shift = call.shift,
          .items = items};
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
  const Shape& shape = transform_.shape;
  if (shape.log_blowup > 0 ? !covers_input : !same_stride) return std::nullopt;
  const bool moves_starts =
      (shape.log_blowup > 0 && style_ == CallStyle::items && transform_.count() > 1) ||
      (shape.log_blowup == 0 && shape.short_input && shape.rns);
  if (shape.in_layout != shape.out_layout || shape.by_coset || moves_starts) return std::nullopt;

  engine_.device()->fill(stream(), out_.data(), poison, out_.size());
  engine_.device()->copy(stream(), Device::Direction::within, output(), in_.data(), in_.size());
  queue_.execute(plan, call_on(output(), in2_.data(), output()));
  return output_is_expected();
}

bool Workbench::inputs_intact() {
  const auto intact = [&](const Buffer& buffer, const Words& original) {
    const Words now(original.size(), transform_.shape.words.bytes);
    queue_.download(now.data(), buffer.data(), buffer.size());
    return now == original;
  };
  return intact(in_, operands_.in) && (in2_.size() == 0 || intact(in2_, operands_.second()));
}

Integer Workbench::read_output(Element element) {
  const unsigned bytes = transform_.shape.words.bytes;
  const u64 index = transform_.output().at(element.member, element.limb, element.position);
  Integer value;
  queue_.download(value.words.data(), static_cast<std::byte*>(output()) + index * bytes, bytes);
  return value;
}

}  // namespace nttforge
