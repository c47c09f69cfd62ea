#include <set>

#include "runtime/loaded_plan.hpp"
#include "runtime/system/files.hpp"
#include "tools/db/db.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

namespace fs = std::filesystem;

/// The user's winners and, for the problems asked for, whatever the loader picks.
std::vector<std::pair<Transform, Choice>> plans_to_pack(const Engine& engine,
                                                        const Request& request,
                                                        const std::vector<Record>& winners) {
  std::vector<std::pair<Transform, Choice>> plans;
  for (const Record& winner : winners) {
    check_entry({engine.target().arch, false, winner});
    plans.emplace_back(workload_of(winner.problem).transform,
                       Choice{Schedule::parse(winner.schedule)});
  }
  if (!request.flags.empty() || !request.suite.empty()) {
    for (const Workload& workload : request.workloads()) {
      // A pack holds no probes, so its loader will go by the listed speeds.
      const Target listed = Target::named(engine.target().arch);
      plans.emplace_back(workload.transform, best_choice(workload.transform, listed, engine.model(),
                                                         engine.settings()));
    }
  }
  if (plans.empty())
    fail("there is nothing to pack for {}: tune first, or name a problem or a suite",
         engine.target().arch);
  return plans;
}

/// A pack serves all primes of the same width, whether or not they fold.
void add_code(TuningDb& pack, Engine& builder, const Transform& transform,
              const Schedule& schedule) {
  const unsigned bits = std::ranges::max(transform.limbs, {}, &Limb::modulus).modulus.bit_width();
  Shape shape = transform.shape;
  for (const WordClass& words : transform.shape.words.for_all_primes_of(bits)) {
    shape.words = words;
    for (const Kernel& kernel : plan_kernels(shape, builder.target(), schedule))
      pack.add_code(builder.code(kernel));
  }
}

}  // namespace

int db_pack(const Request& request, const DbOptions& options) {
  Engine engine(request.context, Engine::DeviceUse::if_present);
  const Target& target = engine.target();
  const auto source = engine.settings().database_file(target.arch);
  const fs::path destination = TuningDb::file_in(options.output, target.arch);
  // A pack has no trials, and its winners may be fewer.
  if (fs::exists(destination) &&
      (destination == source || !TuningDb(destination, TuningDb::Access::read).trials().empty() ||
       TuningDb(destination, TuningDb::Access::read).source_digests().empty())) {
    fail("{} is a tuning database, and packing would replace it: choose another folder",
         destination.string());
  }
  const std::vector<Record> winners =
      source ? TuningDb(*source, TuningDb::Access::read).winners() : std::vector<Record>{};

  // Built for the bare architecture, code loads whatever the card's xnack and sramecc settings.
  ContextOptions bare = request.context;
  bare.arch = target.arch;
  Engine builder(bare, target.features.empty() ? engine.device() : nullptr);
  const TemporaryFolder draft;
  const fs::path draft_file = TuningDb::file_in(draft.path(), target.arch);
  TuningDb pack(draft_file, TuningDb::Access::write);
  pack.atomically([&] {
    for (const Record& winner : winners) pack.offer_winner(winner);
    for (const auto& [transform, choice] : plans_to_pack(engine, request, winners)) {
      // With the card at hand the code is checked now, and not by every process that loads it.
      const Schedule schedule =
          builder.device() ? builder.plan(transform, choice)->choice().schedule : choice.schedule;
      for (const Schedule& packed : std::set{choice.schedule, schedule})
        add_code(pack, builder, transform, packed);
    }
  });

  fs::create_directories(options.output);
  write_file(destination, read_file(draft_file));
  fs::permissions(destination,
                  fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
  print_line("{}: {} winners and {} kernels, {}", destination.string(), winners.size(),
             pack.source_digests().size(), size_text(fs::file_size(destination)));
  return 0;
}

}  // namespace nttforge
