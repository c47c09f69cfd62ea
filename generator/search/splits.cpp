#include "generator/search/splits.hpp"

#include <set>

namespace nttforge {
namespace {

constexpr unsigned fewest_leg_slots = 4;
constexpr std::size_t most_merging_passes = 8;  // more have thousands of ways to pair up

/// All lists of `parts` numbers from `least` to `most` that add up to `total`.
std::vector<std::vector<unsigned>> compositions(unsigned total, unsigned parts, unsigned least,
                                                unsigned most) {
  if (parts == 0) return std::vector<std::vector<unsigned>>(total == 0 ? 1 : 0);
  std::vector<std::vector<unsigned>> all;
  for (unsigned last = least; last <= std::min(most, total); ++last) {
    for (auto& list : compositions(total - last, parts - 1, least, most)) {
      list.push_back(last);
      all.push_back(std::move(list));
    }
  }
  return all;
}

Split split_from(const std::vector<unsigned>& sizes) {
  Split split;
  for (unsigned start = 0; const unsigned bits : sizes) {
    split.push_back({start, bits});
    start += bits;
  }
  return split;
}

unsigned largest_tile_bits(const Shape& shape, const Target& target) {
  return floor_log2(target.lds_per_block / shape.words.bytes);
}

/// The sizes of the tiles that cover one walk.
std::vector<std::vector<unsigned>> cuts_of(const Shape& shape, const Target& target, unsigned n) {
  const unsigned largest_tile = largest_tile_bits(shape, target);
  std::vector<std::vector<unsigned>> cuts;
  if (n <= largest_tile) cuts.push_back({n});
  // All tiles but one are strided, and need some of their room for columns.
  const auto fewest = std::max(2U, unsigned(ceil_div(n, largest_tile)));
  const unsigned most = std::max(
      fewest, unsigned(ceil_div(n, largest_tile - (shape.words.is_machine_word() ? 6 : 5))));
  for (unsigned parts = fewest; parts <= most && n >= 8; ++parts) {
    const unsigned mean = n / parts;
    const unsigned spread = parts > 3 ? 1 : 2;
    append(cuts, compositions(n, parts, std::max(mean, 3 + spread) - spread,
                              std::min(mean + 2 * spread, largest_tile)));
  }
  return cuts;
}

/// An LDE's fused pass repeats its part of the inverse for each coset, so that part may be short.
std::vector<unsigned> with_short_turn(unsigned log_n, const std::vector<unsigned>& forward) {
  constexpr unsigned repeated_bits = 4;
  constexpr unsigned strided_bits = 8;
  std::vector<unsigned> sizes;
  unsigned left = log_n - repeated_bits;
  for (auto parts = unsigned(ceil_div(left, strided_bits)); parts > 0; --parts)
    left -= sizes.emplace_back(left / parts);
  sizes.push_back(repeated_bits + forward.front());
  sizes.insert(sizes.end(), forward.begin() + 1, forward.end());
  return sizes;
}

/// Two legs pay where the data overflows the cache, and a chunk takes a small part of it.
bool may_have_two_legs(const Transform& transform, const Target& target, Span span) {
  const Shape& shape = transform.shape;
  const u64 columns = Layouts::of(shape, span.start, span.bits).out == Layout::interleaved
                          ? transform.extent.batch
                          : 1;
  const double cache = target.cache_megabytes * 1e6;
  const auto [in, out] = Layouts::of(shape, span.start, span.bits);
  return in == out && shape.words.is_machine_word() &&
         double(transform.output_bytes()) > cache / 4 &&
         double(columns * shape.words.bytes << slots_of(shape, span)) < cache * 0.35;
}

/// Only a first leg can turn to the second walk.
bool may_follow(const Shape& shape, Span second) {
  if (total_bits(shape) == shape.log_n) return true;
  return shape.op == Op::multiply ? second.start >= shape.log_n || second.end() < shape.log_n
                                  : second.start > shape.log_n || second.end() <= shape.log_n;
}

}  // namespace

Split split_of(const Schedule& schedule) {
  std::vector<unsigned> sizes;
  for (const PassSchedule& pass : schedule.passes) sizes.push_back(pass.bits());
  return split_from(sizes);
}

unsigned slots_of(const Shape& shape, Span span) {
  const unsigned turn = std::clamp(shape.log_n, span.start, span.end());
  return std::max(turn - span.start, span.end() - turn);
}

namespace {

/// The splits in which every pass has one leg.
std::vector<Split> plain_splits(const Shape& shape, const Target& target) {
  std::vector<Split> splits;
  std::vector<std::vector<unsigned>> cuts = cuts_of(shape, target, shape.log_n);
  // The tile that changes the layout needs room for runs on both sides, and so has few slots.
  for (unsigned few = 4; shape.in_layout != shape.out_layout && few < std::min(9U, shape.log_n);
       ++few) {
    for (std::vector<unsigned>& cut : cuts_of(shape, target, shape.log_n - few)) {
      cut.insert(output_start(shape) == 0 ? cut.begin() : cut.end(), few);
      cuts.push_back(cut);
    }
  }
  for (const std::vector<unsigned>& cut : cuts) {
    if (total_bits(shape) == shape.log_n) {
      splits.push_back(split_from(cut));
      continue;
    }
    // A second walk retraces the first, so the two passes in the middle have one tile and can
    // fuse.
    std::vector<unsigned> both = cut;
    both.insert(both.end(), cut.rbegin(), cut.rend());
    if (shape.op == Op::lde && shape.log_n > 0) splits.push_back(split_from(both));
    if (shape.op == Op::lde && cut.size() == 2)
      splits.push_back(split_from(with_short_turn(shape.log_n, cut)));
    both.erase(both.begin() + std::ptrdiff_t(cut.size()));
    both[cut.size() - 1] *= 2;
    splits.push_back(split_from(both));
  }
  return splits;
}

}  // namespace

std::vector<Split> splits_of(const Transform& transform, const Target& target) {
  const Shape& shape = transform.shape;
  if (shape.op == Op::reorder) return {split_from({0})};
  std::vector<Split> splits = plain_splits(shape, target);

  // Neighbours merge into passes of two legs. Each pair in turn, from the back, so that none merges
  // twice.
  std::set<Split> known;
  std::erase_if(splits, [&](const Split& split) { return !known.insert(split).second; });
  std::vector<std::pair<Split, std::size_t>> open;
  for (const Split& split : splits) {
    if (split.size() <= most_merging_passes) open.emplace_back(split, split.size());
  }
  for (std::size_t next = 0; next < open.size(); ++next) {
    for (std::size_t second = 1; second < open[next].second; ++second) {
      Split split = open[next].first;
      split[second - 1].bits += split[second].bits;
      if (!may_follow(shape, split[second]) ||
          !may_have_two_legs(transform, target, split[second - 1]))
        continue;
      split.erase(split.begin() + std::ptrdiff_t(second));
      if (known.insert(split).second) splits.push_back(split);
      open.emplace_back(split, second - 1);
    }
  }
  return splits;
}

std::vector<Split> legs_of(const Transform& transform, const Target& target, Span span, bool all) {
  const Shape& shape = transform.shape;
  std::vector<Split> cuts{{span}};
  // A pass that fits a small tile gains nothing from a second one.
  const bool may_pay = may_have_two_legs(transform, target, span) &&
                       slots_of(shape, span) + 2 >= largest_tile_bits(shape, target);
  for (unsigned bits = 1; bits < span.bits && shape.words.is_machine_word() && (all || may_pay);
       ++bits) {
    const Span first{span.start, bits};
    const Span second{first.end(), span.bits - bits};
    if (may_follow(shape, second) &&
        (all || std::min(slots_of(shape, first), slots_of(shape, second)) >= fewest_leg_slots))
      cuts.push_back({first, second});
  }
  return cuts;
}

}  // namespace nttforge
