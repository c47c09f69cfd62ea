#include "runtime/tables.hpp"

#include "generator/lowering/table_seeds.hpp"
#include "runtime/digest.hpp"

namespace nttforge {
namespace {

/// All that decides a pass's tables.
struct Recipe {
  /// What the table kernel reads: the moduli, then each table's seeds for every plane.
  std::string seeds;
  std::vector<TableArguments> tables;  ///< With no addresses yet.
  std::vector<u64> seed_starts;
  std::string key;

  Recipe(const Transform& transform, const Pass& pass, const std::vector<TableSeeds>& all_planes) {
    const WordClass& words = transform.shape.words;
    // Before an LDE's cosets part, the first one's tables serve them all.
    const u64 step = all_planes.size() / pass.planes(transform.shape, transform.extent);
    const auto add = [&](const Integer& value, unsigned size) {
      seeds.append(reinterpret_cast<const char*>(value.words.data()), size);
    };
    for (u64 i = 0; i < all_planes.size(); i += step)
      add(transform.limbs[i / transform.extent.cosets].modulus, sizeof(u64));
    seeds.resize(ceil_div(seeds.size(), sizeof(Integer)) * sizeof(Integer));
    key = formatted("{} {} {}", words.name(), words.fold_bit, pass.table_bytes);
    for (const Table& table : pass.tables) {
      seed_starts.push_back(seeds.size());
      for (u64 i = 0; i < all_planes.size(); i += step) {
        for (const Integer& seed : all_planes[i].of(table)) add(seed, words.bytes);
      }
      const auto bits = u32(table.bits.size());
      TableArguments& own =
          tables.emplace_back(TableArguments{nullptr,
                                             nullptr,
                                             nullptr,
                                             pass.table_bytes / words.twiddle_bytes,
                                             bits + table.piece_bits,
                                             bits,
                                             table.first_power,
                                             {}});
      std::ranges::transform(table.bits, own.powers, [](const Table::IndexBit& bit) {
        return bit.is_power ? 1U << bit.log_weight : 0;
      });
      key +=
          formatted(" {} {} {} {};", own.bits, bits, own.first_power, fmt::join(own.powers, ","));
    }
    key = digest(key + seeds);
  }
};

std::shared_ptr<const Tables> make(const Engine& engine, const Transform& transform,
                                   const Pass& pass, const Recipe& recipe, const Function& fill) {
  Device& device = *engine.device();
  // The seeds follow the tables: on HIP, freeing memory of their own would wait for the device.
  const u64 planes = pass.planes(transform.shape, transform.extent);
  const u64 bytes = planes * pass.table_bytes + recipe.seeds.size();
  const std::shared_ptr<void> memory = device.allocate_internal(bytes);
  auto* const base = static_cast<std::byte*>(memory.get());
  std::byte* const seeds = base + planes * pass.table_bytes;
  Stream stream = engine.setup_stream();
  device.copy(stream, Device::Direction::to_device, seeds, recipe.seeds.data(),
              recipe.seeds.size());
  for (std::size_t i = 0; i < pass.tables.size(); ++i) {
    TableArguments arguments = recipe.tables[i];
    arguments.table = base + pass.tables[i].offset * transform.shape.words.twiddle_bytes;
    arguments.moduli = seeds;
    arguments.seeds = seeds + recipe.seed_starts[i];
    fill.launch(stream, {u32(ceil_div(pass.tables[i].entries(), utility_threads)), u32(planes)},
                &arguments);
  }
  device.synchronize(stream);
  return std::make_shared<Tables>(memory, pass.table_bytes, bytes);
}

}  // namespace

std::vector<std::shared_ptr<const Tables>> Tables::of(Engine& engine, const Transform& transform,
                                                      const std::vector<Pass>& passes,
                                                      const Function& fill) {
  std::vector<TableSeeds> planes;
  for (unsigned limb = 0; limb < transform.limbs.size(); ++limb) {
    for (u64 coset = 0; coset < transform.extent.cosets; ++coset)
      planes.emplace_back(transform, limb, coset);
  }
  std::vector<std::shared_ptr<const Tables>> all;
  for (const Pass& pass : passes) {
    const Recipe recipe(transform, pass, planes);
    all.push_back(engine.tables().get(recipe.key,
                                      [&] { return make(engine, transform, pass, recipe, fill); }));
  }
  return all;
}

}  // namespace nttforge
