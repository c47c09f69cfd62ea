#include "runtime/launcher.hpp"

#include "runtime/two_legs.hpp"

namespace nttforge {
namespace {

// HIP counts a launch's threads in 32 bits, and CUDA its blocks in 31. Two legs may double them.
constexpr unsigned log_max_threads = 29;

/// Some members of the batch, for the call's limbs or for some of its items.
struct Slice {
  const LoadedPlan& plan;
  const CheckedCall& checked;
  Stream stream;
  Scratch scratch;
  u64 first_member;
  Extent extent;
  std::span<const Item> items;  ///< Empty in a call that has none.

  const Call& call = checked.call;
  const Shape& shape = plan.transform().shape;

  /// By BufferRole.
  std::array<Strided, 4> layouts{
      input_of(shape, checked.extent), second_input_of(shape, checked.extent),
      output_of(shape, checked.extent), checked.route.workspace_layout(shape, extent)};

  /// A place counts the call's limbs, or the slice's items.
  u64 places() const { return items.empty() ? extent.limbs : items.size(); }

  unsigned limb_at(u64 place) const {
    if (!items.empty()) return items[place].limb;
    return call.limbs.empty() ? unsigned(place) : call.limbs[place];
  }

  /// No launch writes to the inputs.
  void* address(BufferRole role, u64 place, u64 coset, u64 member) const {
    const Item& buffers = items.empty() ? Item{0, call.in, call.out, call.in2} : items[place];
    void* const workspace = static_cast<std::byte*>(scratch.workspace) +
                            (items.empty() ? 0 : place * checked.item_workspace_bytes);
    const std::array<const void*, 4> bases{buffers.in.address, buffers.in2.address,
                                           buffers.out.address, workspace};
    const Strided& layout = layouts.at(std::size_t(role));
    if (role != BufferRole::workspace) member += first_member;
    const u64 offset =
        layout.at(layout.batch == 1 ? 0 : member, items.empty() ? unsigned(place) : 0,
                  role == BufferRole::out ? coset * layout.points : 0);
    return static_cast<std::byte*>(const_cast<void*>(bases.at(std::size_t(role)))) +
           offset * shape.words.bytes;
  }

  void copy_input() const {
    for (u64 place = 0; place < std::max<u64>(items.size(), 1); ++place) {
      plan.device().copy(
          stream, Device::Direction::within, address(BufferRole::workspace, place, 0, 0),
          address(BufferRole::in, place, 0, 0), layouts.back().span() * shape.words.bytes);
    }
  }

  /// For the planes from `first` on, each of which is one coset of one place.
  void list_planes(PassArguments& arguments, const Launch& step, u64 first, u64 cosets,
                   u64 member) const {
    const Tables& tables = *plan.resident()->tables[step.pass];
    for (u64 i = 0; i < arguments.limb_count; ++i) {
      const u64 place = cosets == 1 ? first + i : (first + i) / cosets;
      const u64 coset = first + i - place * cosets;
      const unsigned limb = limb_at(place);
      const ArgumentsOfLimb<void> own{plan.transform().limbs[limb].modulus.words[0],
                                      tables.of(limb * cosets + coset)};
      const auto at = [&](BufferRole role) { return address(role, place, coset, member); };
      const auto data = [&](BufferRole role) {
        return PassArguments::Data{at(role), layouts.at(std::size_t(role)).stride};
      };
      if (i == 0)
        std::tie(arguments.in, arguments.in2, arguments.via, arguments.out) =
            std::tuple(data(step.from), data(step.from2), data(step.via), data(step.to));
      if (shape.listed_items > 0) {
        arguments.limbs[0].items.at(i) = {own, at(step.from), at(step.from2), at(step.via),
                                          at(step.to)};
      } else {
        arguments.limbs[0].limbs.at(i) = own;
      }
    }
  }

  void launch(const Launch& step) const {
    const Pass& pass = plan.passes()[step.pass];
    const Function& function = *plan.resident()->functions[step.pass];
    PassArguments arguments;
    arguments.in_length = u32(extent.in_length);
    if (shape.call_shift && pass.shift() != nullptr)
      plan.shift_entries().write(checked.shift,
                                 &arguments.limbs[0].bytes.at(shift_entries_offset(shape)));

    const u64 cosets = pass.reaches_output(shape) ? extent.cosets : 1;
    const u64 planes = places() * cosets;
    // A kernel that lists no items takes packed limbs together, and items one by one.
    const u64 room =
        std::max<u64>(shape.listed_items, items.empty() && shape.listed_items == 0 ? planes : 1);
    const u64 together = ceil_div(planes, ceil_div(planes, room));
    const u64 members = step.is_of_second_operand && shape.in2_shared ? 1 : extent.batch;
    const u64 most =
        std::max<u64>(1, ((u64{pass.schedule.elements} << log_max_threads) >> shape.log_out()) /
                             (pass.has_two_legs() ? together : 1));
    for (u64 plane = 0; plane < planes; plane += together) {
      arguments.limb_count = u32(std::min(together, planes - plane));
      for (u64 member = 0; member < members; member += most) {
        list_planes(arguments, step, plane, cosets, member);
        arguments.batch = u32(std::min(most, members - member));
        arguments.limb_tiles = u32(pass.blocks(arguments.batch));
        arguments.legs = {};
        pass.has_two_legs()
            ? launch_two_legs(function, pass, stream, arguments, scratch.counters)
            : function.launch(stream, {arguments.limb_tiles, arguments.limb_count}, &arguments);
      }
    }
  }
};

}  // namespace

void launch(const LoadedPlan& plan, const CheckedCall& checked, std::span<const Launch> steps,
            Stream stream, Scratch scratch) {
  // Neighbours with one limb find its tables in the cache.
  std::vector<Item> items(checked.call.items.begin(), checked.call.items.end());
  sort_by(items, [](const Item& item) { return item.limb; });
  const Extent& whole = checked.extent;
  const u64 slices = ceil_div(whole.batch, checked.slice_batch);
  // In place, an LDE's slices go in the order in which none overwrites input that is still needed.
  const bool backwards = whole.out_stride > whole.in_stride;
  for (u64 item = 0; item < std::max<u64>(items.size(), 1); item += checked.slice_items) {
    const auto some =
        std::span(items).subspan(item, std::min(checked.slice_items, items.size() - item));
    for (u64 i = 0; i < slices; ++i) {
      const u64 first = (backwards ? slices - 1 - i : i) * checked.slice_batch;
      Extent extent = whole;
      extent.batch = std::min(checked.slice_batch, whole.batch - first);
      const Slice slice{plan, checked, stream, scratch, first, extent, some};
      if (checked.route.copies_input) slice.copy_input();
      for (const Launch& step : steps) slice.launch(step);
    }
  }
}

}  // namespace nttforge
