#include "runtime/tables.hpp"

#include "generator/lowering/table_seeds.hpp"

namespace nttforge {
namespace {

/// What the table kernel reads: the moduli, then each table's seeds for every limb.
struct Seeds {
  std::string bytes;
  std::vector<u64> starts;

  void add(const Integer& value, unsigned size) {
    bytes.append(reinterpret_cast<const char*>(value.words.data()), size);
  }
};

Seeds seeds_of(const Transform& transform, const std::vector<Pass>& passes) {
  Seeds seeds;
  std::vector<TableSeeds> limbs;
  for (const Limb& limb : transform.limbs) {
    limbs.emplace_back(transform, limb);
    seeds.add(limb.modulus, sizeof(u64));
  }
  seeds.bytes.resize(ceil_div(seeds.bytes.size(), sizeof(Integer)) * sizeof(Integer));
  for (const Pass& pass : passes) {
    for (const Table& table : pass.tables) {
      seeds.starts.push_back(seeds.bytes.size());
      for (const TableSeeds& limb : limbs) {
        for (const Integer& seed : limb.of(table)) seeds.add(seed, transform.shape.words.bytes);
      }
    }
  }
  return seeds;
}

}  // namespace

Tables::Tables(const Engine& engine, const Transform& transform, const std::vector<Pass>& passes,
               const Function& fill) {
  for (const Pass& pass : passes) {
    offsets_.push_back(limb_bytes_);
    limb_bytes_ += pass.table_bytes;
  }
  // The seeds follow the tables: on HIP, freeing memory of their own would wait for the device.
  const Seeds seeds = seeds_of(transform, passes);
  const auto limbs = u32(transform.limbs.size());
  bytes_ = limbs * limb_bytes_ + seeds.bytes.size();
  memory_ = engine.device()->allocate_internal(bytes_);
  auto* const base = static_cast<std::byte*>(memory_.get());
  std::byte* const device_seeds = base + limbs * limb_bytes_;
  Stream stream = engine.setup_stream();
  engine.device()->copy(stream, Device::Direction::to_device, device_seeds, seeds.bytes.data(),
                        seeds.bytes.size());

  const unsigned entry_bytes = transform.shape.words.twiddle_bytes;
  auto start = seeds.starts.begin();
  for (std::size_t pass = 0; pass < passes.size(); ++pass) {
    for (const Table& table : passes[pass].tables) {
      TableArguments arguments{base + offsets_[pass] + table.offset * entry_bytes,
                               device_seeds,
                               device_seeds + *start++,
                               limb_bytes_ / entry_bytes,
                               u32(table.bits.size()) + table.piece_bits,
                               u32(table.bits.size()),
                               table.first_power,
                               {}};
      std::ranges::transform(table.bits, arguments.powers, [](const Table::IndexBit& bit) {
        return bit.is_power ? 1U << bit.log_weight : 0;
      });
      fill.launch(stream, {u32(ceil_div(table.entries(), utility_threads)), limbs}, &arguments);
    }
  }
  engine.device()->synchronize(stream);
}

}  // namespace nttforge
