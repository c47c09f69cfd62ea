#include <set>

#include "runtime/loaded_plan.hpp"
#include "runtime/system/output_file.hpp"
#include "tools/db/db.hpp"
#include "tools/db/entry_checker.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

namespace fs = std::filesystem;

/// A pack serves all primes of the same width, whether or not they fold.
void add_code(TuningDb& pack, Engine& builder, const Transform& transform,
              const Schedule& schedule) {
  const unsigned bits = std::ranges::max(transform.limbs, {}, &Limb::modulus).modulus.bit_width();
  Shape shape = transform.shape;
  std::vector<PackedCode> codes;
  for (const WordClass& words : transform.shape.words.for_all_primes_of(bits)) {
    shape.words = words;
    for (const Kernel& kernel : pass_kernels(shape, builder.target(), schedule))
      codes.push_back(builder.code(kernel));
    codes.push_back(builder.code(table_kernel(words, builder.target())));
  }
  pack.atomically([&] {
    for (const PackedCode& code : codes) pack.add_code(code);
  });
}

void add_plan(TuningDb& pack, Engine& builder, const Transform& transform, const Choice& choice) {
  // With the card at hand the code is checked now, and not by every process that loads it.
  const Schedule schedule =
      builder.device() ? builder.plan(transform, choice)->choice().schedule : choice.schedule;
  for (const Schedule& packed : std::set{choice.schedule, schedule})
    add_code(pack, builder, transform, packed);
}

/// The user's winners and, for the problems asked for, whatever the loader picks.
void fill(TuningDb& pack, Engine& builder, Engine& chooser, const Request& request,
          const std::vector<Record>& winners) {
  std::vector<Workload> workloads;
  if (!request.flags.empty() || !request.suite.empty()) workloads = request.workloads();
  EntryChecker checker;
  for (const Record& winner : winners) {
    checker.check({builder.target().arch, false, winner});
    const Workload workload = workload_of(winner.problem);
    try {
      add_plan(pack, builder, workload.transform, {Schedule::parse(winner.schedule)});
      pack.offer_winner(winner);
    } catch (const Error& error) {
      report("the winner for {} is left out: {}", winner.problem, error.what());
    }
    workloads.push_back(workload);  // a shipped plan may outrank it
  }
  if (workloads.empty()) {
    fail("there is nothing to pack for {}: tune first, or name a problem or a suite",
         builder.target().arch);
  }
  for (const Workload& workload : workloads) {
    chooser.try_choices(workload.transform, {}, [&](const Choice& choice) {
      // A pack holds no probes, so its loader will go by the listed speeds.
      const Target listed = Target::named(chooser.target().arch);
      const Choice own = choice.record ? choice : heuristic_choice(workload.transform, listed);
      add_plan(pack, builder, workload.transform, own);
      Transform open = workload.transform;
      open.calls_vary = workload.calls_vary;
      for (const auto& [other, listed_items] :
           chooser.call_sizes(open, listed, own.schedule).others) {
        Transform listing = workload.transform;
        listing.shape.listed_items = listed_items;
        add_plan(pack, builder, listing, other);
      }
    });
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
      ((source && fs::equivalent(destination, *source)) ||
       !TuningDb(destination, TuningDb::Access::read).trials().empty() ||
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
  fill(pack, builder, engine, request, winners);

  fs::create_directories(options.output);
  write_file(destination, read_file(draft_file), OutputFile::Kind::pack);
  print_line("{}: {} winners and {} kernels, {}", destination.string(), pack.winners().size(),
             pack.source_digests().size(), size_text(fs::file_size(destination)));
  return 0;
}

}  // namespace nttforge
