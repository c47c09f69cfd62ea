// The context of templates/pass.j2.
#include <nlohmann/json.hpp>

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
  const StageSpan& first = pass.tile.first_stage();
  std::string name = formatted("{}_{}_n{}_from{}_r{}_t{}", shape.words.name(), name_of(shape.op),
                               shape.log_n, first.position + (first.sweep.second ? shape.log_n : 0),
                               fmt::join(radices, "x"), pass.schedule.threads);
  std::ranges::replace(name, '-', '_');
  return name;
}

class PassWriter {
 public:
  PassWriter(const Shape& shape, const Pass& pass)
      : shape_(shape),
        pass_(pass),
        tile_(pass.tile),
        arithmetic_(Arithmetic::of(shape, pass.schedule.elements)) {}

  json context() {
    if (pass_.joins) {
      std::size_t last_forward = 0;
      for (std::size_t i = 0; i < tile_.phases.size(); ++i) {
        if (tile_.phases[i].stage && !tile_.phases[i].stage->sweep.second) last_forward = i;
      }
      write_product(last_forward);
    } else {
      write_phases("in", 0, tile_.phases.size());
    }
    end_phase(pass_.is_last ? 1 : rest_bound(tile_.last_stage(), true));

    const Placement& last = tile_.phases.back().placement;
    return {{"problem", shape_.key()},
            {"schedule", pass_.schedule.to_string()},
            {"elements", pass_.schedule.elements},
            {"max_limbs", shape_.rns ? max_limbs : 1},
            {"limb", shape_.rns ? "BLOCK_Y" : "0"},
            {"joins", pass_.joins},
            {"lds_elements", pass_.lds.elements},
            {"block_bits", tile_.block_slots.size()},
            {"line_bits", tile_.line_bits},
            {"line_position", index_of(last.threads, first_line_slot).value_or(0)},
            {"folds", !tile_.folded_slots.empty()},
            {"phases", phases_},
            {"store", memory_access("out", tile_.out, last)}};
  }

 private:
  /// The bound that passes agree on for values before or after `span`.
  unsigned rest_bound(const StageSpan& span, bool after) const {
    const bool crosses = after && span.ends_sweep();
    return arithmetic_->rest_bound((crosses ? sweeps_of(shape_).back() : span.sweep).twists_last());
  }

  json memory_access(const std::string& buffer, const AddressMap& map,
                     const Placement& placement) const {
    IndexText index(tile_, placement);
    unsigned log_size = 0;
    for (Slot slot = 0; slot < map.size(); ++slot) {
      if (!map[slot]) continue;
      index.add(slot, pow2(*map[slot]));
      ++log_size;
    }
    json registers = json::array();
    for (unsigned reg = 0; reg < pass_.schedule.elements; ++reg) {
      u64 offset = 0;
      for (const Slot slot : placement.registers) {
        if (map[slot] && is_set(slot, placement, reg)) offset += pow2(*map[slot]);
      }
      registers.push_back({{"reg", reg}, {"offset", offset}});
    }
    return {{"buffer", buffer},
            {"interleaved", shape_.layout == Layout::interleaved},
            {"log_size", log_size},
            {"index", index.text()},
            {"registers", registers}};
  }

  json lds_access(const std::string& base, const Placement& placement) const {
    IndexText sum(tile_, placement);
    IndexText flips(tile_, placement);
    for (const auto& [slot, term] : pass_.lds.terms) {
      sum.add(slot, term.weight);
      flips.add(slot, term.flip);
    }
    // Only the bank bits need an xor; the rest stays an offset that the instruction can hold.
    const bool swizzled = pass_.schedule.lds == LdsStyle::swizzled;
    const auto xor_mask = u32(swizzled ? pow2(pass_.lds.bank_bits) - 1 : 0);
    json registers = json::array();
    for (unsigned reg = 0; reg < pass_.schedule.elements; ++reg) {
      const u32 index = pass_.lds.index(placement.registers, reg);
      const std::string flipped =
          (index & xor_mask) == 0 ? base : formatted("({} ^ {})", base, index & xor_mask);
      registers.push_back({{"reg", reg}, {"at", formatted("{} + {}", flipped, index & ~xor_mask)}});
    }
    return {{"index",
             flips.empty() ? sum.text() : formatted("({}) ^ {}", sum.text(), flips.text(" ^ "))},
            {"registers", registers}};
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
      return {{"arrival", "load"}, {"load", memory_access(buffer, tile_.in, placement)}};
    }
    const Phase& previous = tile_.phases[index - 1];
    if (previous.placement == placement) {
      flush();
      return {{"arrival", "none"}};
    }
    // Values are reduced for good before the last exchange, while their bounds are still known.
    const bool finished = pass_.is_last && !tile_.phases[index].stage;
    const unsigned limit = finished ? 1 : previous.stage ? rest_bound(*previous.stage, true) : ~0U;
    arithmetic_->assume(end_phase(limit));
    return {{"arrival", "exchange"},
            {"from", slot_list(previous.placement.registers)},
            {"to", slot_list(placement.registers)},
            {"write", lds_access("put", previous.placement)},
            {"read", lds_access("get", placement)},
            {"sync", sync_between(previous.placement, placement)}};
  }

  void write_phases(const std::string& buffer, std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) {
      json phase = arrival(buffer, index);
      phase["title"] = title_of(tile_.phases[index]);
      phase["prologue"] = write_stage(pass_, index, *arithmetic_);
      phase["statements"] = json::array();
      phases_.push_back(std::move(phase));
    }
  }

  void write_product(std::size_t last_forward) {
    write_phases("in2", 0, last_forward + 1);
    arithmetic_->settle(arithmetic_->factor_bound());
    arithmetic_->write("// Hold this operand while the other one is transformed.");
    arithmetic_->write(
        formatted("for (int i = 0; i < {}; ++i) held[i] = x[i];", pass_.schedule.elements));
    const Placement& first = tile_.phases.front().placement;
    const Placement& last = tile_.phases[last_forward].placement;
    if (tile_.exchanges()) arithmetic_->write(formatted("SYNC_{}();", sync_between(last, first)));
    flush();

    write_phases("in", 0, last_forward + 1);
    arithmetic_->settle(arithmetic_->factor_bound());
    for (unsigned reg = 0; reg < pass_.schedule.elements; ++reg) arithmetic_->pointwise(reg);
    write_phases("in", last_forward + 1, tile_.phases.size());
  }

  const Shape& shape_;
  const Pass& pass_;
  const Tile& tile_;
  std::unique_ptr<Arithmetic> arithmetic_;
  json phases_ = json::array();
};

}  // namespace

Kernel pass_kernel(const Shape& shape, const Target& target, const Pass& pass) {
  Kernel kernel =
      render_kernel("pass.j2", kernel_name(shape, pass), PassWriter(shape, pass).context(),
                    shape.words, target, pass.schedule, pass.lds_bytes);
  kernel.awaits_input = target.dependent_launch;
  return kernel;
}

}  // namespace nttforge
