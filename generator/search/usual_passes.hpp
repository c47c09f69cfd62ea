// The settings that tend to suit a block of a given size. A search starts from these.
#pragma once

#include "generator/search/splits.hpp"

namespace nttforge {

inline constexpr std::array register_caps{0U, 32U, 40U, 48U, 64U, 80U, 96U, 128U, 168U};
inline constexpr std::array lags{32U, 64U, 128U, 192U, 256U, 384U, 512U, 768U, 1024U};

/// `block` gives the threads, the elements and whether to loop. Not all results are legal.
std::vector<PassSchedule> usual_passes(const Transform& transform, const Target& target,
                                       const Split& legs, const PassSchedule& block,
                                       unsigned widest_stage);

/// The same two legs, in slabs of the usual size.
PassSchedule in_slabs(const Shape& shape, const Target& target, PassSchedule pass);

}  // namespace nttforge
