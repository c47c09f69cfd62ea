// The context of templates/pass.j2.
#include <nlohmann/json.hpp>

#include "generator/code/access_text.hpp"
#include "generator/code/index_text.hpp"
#include "generator/code/kernel.hpp"
#include "generator/code/stage_text.hpp"

namespace nttforge {
namespace {

using nlohmann::json;

/// "7..4 9" for slots 7, 6, 5, 4 and 9.
std::string slot_list(std::vector<Slot> slots) {
  std::erase_if(slots, [](Slot slot) { return slot >= first_line_slot; });
  std::ranges::sort(slots, std::greater{});
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < slots.size(); first = ++last) {
    while (last + 1 < slots.size() && slots[last + 1] + 1 == slots[last]) ++last;
    runs.push_back(first == last ? fmt::to_string(slots[first])
                                 : formatted("{}..{}", slots[first], slots[last]));
  }
  return runs.empty() ? "none" : fmt::to_string(fmt::join(runs, " "));
}

std::string title_of(const Phase& phase) {
  if (!phase.stage) return "No arithmetic: this arrangement gives long runs in memory.";
  constexpr std::array sources{"tables", "a recurrence", "two tables in turn"};
  return formatted("Radix-{} {} stage on slots {}, with twiddles from {}.", pow2(phase.stage->bits),
                   phase.stage->sweep.inverse ? "inverse" : "forward",
                   slot_list(phase.stage->slots()), sources.at(std::size_t(phase.twiddles)));
}

std::string kernel_name(const Shape& shape, const Pass& pass) {
  std::vector<u64> radices;
  for (const Stage& stage : pass.schedule.stages) radices.push_back(pow2(stage.bits));
  const StageSpan& first = pass.first().tile.first_stage();
  std::string name = formatted("{}_{}_n{}_from{}_r{}_t{}", shape.words.name(), name_of(shape.op),
                               shape.log_n, first.position + (first.sweep.second ? shape.log_n : 0),
                               fmt::join(radices, "x"), pass.schedule.threads);
  std::ranges::replace(name, '-', '_');
  return name;
}

class LegWriter {
 public:
  LegWriter(const Shape& shape, const PassSchedule& schedule, const Leg& leg, std::string from,
            std::string to)
      : shape_(shape),
        schedule_(schedule),
        leg_(leg),
        tile_(leg.tile),
        arithmetic_(Arithmetic::of(shape, schedule.elements)),
        from_(std::move(from)),
        to_(std::move(to)) {}

  json context() {
    if (leg_.joins) {
      write_product();
    } else if (tile_.loop_bits > 0) {
      write_loop();
    } else {
      write_phases(from_, 0, tile_.phases.size());
    }
    end_phase(leg_.is_last ? 1 : rest_bound(tile_.last_stage(), true));

    const Placement& last = tile_.phases.back().placement;
    IndexText line(tile_, last);
    for (unsigned bit = 0; bit < tile_.all_line_bits(); ++bit)
      line.add(first_line_slot + bit, pow2(bit));
    return {
        {"holds", leg_.holds()},
        {"cosets", pow2(tile_.loop_bits)},
        {"loop_sync",
         tile_.loop_bits > 0 ? sync_between(last, tile_.phases[tile_.turn() - 1].placement) : ""},
        {"block_bits", tile_.block_slots.size()},
        {"line_bits", tile_.all_line_bits()},
        {"line_index", line.text()},
        {"folded_bits", tile_.folded_slots.size()},
        {"prefetch", schedule_.ahead > 0 ? prefetch_access(shape_, leg_, schedule_.ahead) : json()},
        {"phases", phases_},
        {"result", memory_access(shape_, tile_, to_, "result", tile_.out, last)}};
  }

 private:
  /// The bound that passes agree on for values before or after `span`.
  unsigned rest_bound(const StageSpan& span, bool after) const {
    const bool crosses = after && span.ends_sweep();
    return arithmetic_->rest_bound((crosses ? sweeps_of(shape_).back() : span.sweep).twists_last());
  }

  std::string sync_between(const Placement& from, const Placement& to) const {
    return tile_.crosses_waves(from, to) ? "BLOCK" : "WAVE";
  }

  /// Hands the statements written so far to the phase in progress, with every register settled.
  unsigned end_phase(unsigned limit) {
    const unsigned bound = arithmetic_->settle(limit);
    flush();
    return bound;
  }

  void flush() {
    for (auto& statement : arithmetic_->take_statements()) {
      phases_.back()["statements"].push_back(std::move(statement));
    }
  }

  json arrival(const std::string& buffer, std::size_t index) {
    const Placement& placement = tile_.phases[index].placement;
    if (index == 0) {
      arithmetic_->assume(tile_.is_first() ? shape_.input_bound
                                           : rest_bound(tile_.first_stage(), false));
      return {{"arrival", "load"},
              {"load", memory_access(shape_, tile_, buffer, "source", tile_.in, placement)}};
    }
    const Phase& previous = tile_.phases[index - 1];
    if (previous.placement == placement) {
      flush();
      return {{"arrival", "none"}};
    }
    // Values are reduced for good before the last exchange, while their bounds are still known.
    const bool finished = leg_.is_last && !tile_.phases[index].stage;
    const unsigned limit = finished ? 1 : previous.stage ? rest_bound(*previous.stage, true) : ~0U;
    arithmetic_->assume(end_phase(limit));
    return {{"arrival", "exchange"},
            {"from", slot_list(previous.placement.registers)},
            {"to", slot_list(placement.registers)},
            {"write", lds_access(leg_, schedule_.lds, "put", previous.placement)},
            {"read", lds_access(leg_, schedule_.lds, "get", placement)},
            {"sync", sync_between(previous.placement, placement)}};
  }

  void write_phases(const std::string& buffer, std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) {
      json phase = arrival(buffer, index);
      phase["title"] = title_of(tile_.phases[index]);
      phase["prologue"] = write_stage(schedule_, leg_, index, *arithmetic_);
      phase["statements"] = json::array();
      phase["prefetches"] =
          schedule_.ahead > 0 && buffer == from_ && index == tile_.last_exchanged_stage();
      phase["opens_loop"] = tile_.loop_bits > 0 && index == tile_.turn();
      phases_.push_back(std::move(phase));
    }
  }

  void hold(std::string_view comment) {
    arithmetic_->write(formatted("// {}", comment));
    arithmetic_->write(
        formatted("for (int i = 0; i < {}; ++i) held[i] = x[i];", schedule_.elements));
  }

  void write_loop() {
    write_phases(from_, 0, tile_.turn());
    arithmetic_->settle(rest_bound(*tile_.phases[tile_.turn() - 1].stage, true));
    hold("Every coset starts from these coefficients.");
    write_phases(from_, tile_.turn(), tile_.phases.size());
  }

  void write_product() {
    std::size_t last_forward = tile_.turn() - 1;
    if (!tile_.phases[last_forward].stage) --last_forward;
    write_phases("in2", 0, last_forward + 1);
    arithmetic_->settle(arithmetic_->factor_bound(true));
    hold("Hold this operand while the other one is transformed.");
    const Placement& first = tile_.phases.front().placement;
    const Placement& last = tile_.phases[last_forward].placement;
    if (tile_.exchanges()) arithmetic_->write(formatted("SYNC_{}();", sync_between(last, first)));
    flush();

    write_phases(from_, 0, last_forward + 1);
    arithmetic_->settle(arithmetic_->factor_bound(false));
    for (unsigned reg = 0; reg < schedule_.elements; ++reg) arithmetic_->pointwise(reg);
    write_phases(from_, last_forward + 1, tile_.phases.size());
  }

  const Shape& shape_;
  const PassSchedule& schedule_;
  const Leg& leg_;
  const Tile& tile_;
  std::unique_ptr<Arithmetic> arithmetic_;
  std::string from_;  ///< Members of the kernel's arguments.
  std::string to_;
  json phases_ = json::array();
};

json leg_context(const Shape& shape, const Pass& pass, std::size_t index) {
  const Leg& leg = pass.legs[index];
  const bool first = index == 0;
  const bool last = index + 1 == pass.legs.size();
  json context =
      LegWriter(shape, pass.schedule, leg, first ? "in" : "via", last ? "out" : "via").context();
  // Legs that wait always evict: their two ends would otherwise push out what lies between them.
  const bool evicts_input = pass.waits() || pass.schedule.evict;
  const bool evicts_output = evicts_input && (pass.is_chained() ? last : leg.is_last);
  const bool short_runs =
      !leg.tile.adjacent_lines && shape.words.bytes <= 8 &&
      pow2(leg.tile.log_tile_run(leg.tile.in)) * shape.words.bytes < cache_line_bytes;
  const char* const kept_load = short_runs ? "load_ahead" : "load";
  const char* const limb = pass.is_chained() ? "tile / args.limb_tiles" : "BLOCK_Y";
  context.update({{"turn", first ? "first" : "second"},
                  {"limb", shape.rns ? limb : "0"},
                  {"load", !first         ? "load_fresh"
                           : evicts_input ? "load_once"
                                          : kept_load},
                  {"store", evicts_output ? "store_once" : "store"}});
  return context;
}

}  // namespace

Kernel pass_kernel(const Shape& shape, const Target& target, const Pass& pass) {
  json legs = json::array();
  for (std::size_t i = 0; i < pass.legs.size(); ++i) legs.push_back(leg_context(shape, pass, i));
  const json context{
      {"problem", shape.key()},
      {"schedule", pass.schedule.to_string()},
      {"elements", pass.schedule.elements},
      {"max_limbs", shape.rns ? max_limbs : 1},
      {"lds_elements", pass.lds_bytes / shape.words.bytes},
      {"chained", pass.is_chained()},
      {"waits", pass.waits()},
      {"vector", pass.schedule.vector},
      {"chain_counters", chain_counters},
      {"chunk_tiles", shape.layout == Layout::interleaved ? "chain.chunk_tiles"
                                                          : fmt::to_string(pass.chunk_tiles(1))},
      {"legs", legs}};
  Kernel kernel = render_kernel("pass.j2", kernel_name(shape, pass), context, shape.words, target,
                                pass.schedule, pass.lds_bytes);
  kernel.awaits_input = target.dependent_launch;
  return kernel;
}

}  // namespace nttforge
