// The settings that tend to suit a block of a given size. A search starts from these.
#pragma once

#include "generator/search/splits.hpp"

namespace nttforge {

/// `block` gives the threads, the elements and whether to loop, and `radices` those that a user
/// names. Not all results are legal.
std::vector<PassSchedule> usual_passes(const Transform& transform, const Target& target,
                                       const Split& legs, const PassSchedule& block,
                                       const std::vector<unsigned>& radices);

/// The same two legs, in slabs of the usual size.
PassSchedule in_slabs(const Shape& shape, const Target& target, PassSchedule pass);

}  // namespace nttforge
