// The checks of a call. Every interface goes through these, and all throw InvalidInput.
#pragma once

#include <nttforge/nttforge.hpp>

#include "generator/problem/transform.hpp"
#include "runtime/devices/device.hpp"

namespace nttforge {

/// Where a call's data must lie.
enum class Memory { device, host, either };

/// The call's sizes, and the plan's where it gives none. With items, those of one item. Empty if
/// the call covers no data.
std::optional<Extent> extent_of(const Transform& transform, const Call& call);

/// The call's shift or the plan's, reduced.
Integer shift_of(const Transform& transform, const Call& call);

/// That the call has the right pointers, well aligned and in that kind of memory, and no overlap
/// that would spoil its result.
void check_buffers(Device& device, const Shape& shape, const Extent& extent, const Call& call,
                   Memory memory);

/// That `address`, which a message calls `name`, lies in that kind of memory.
void check_memory(Device& device, const void* address, Memory memory, std::string_view name);

}  // namespace nttforge
