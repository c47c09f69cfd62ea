#include "generator/code/kernel.hpp"

#include <nlohmann/json.hpp>

#include "generator/code/templates.hpp"

namespace nttforge {
namespace {

using nlohmann::json;

std::string limb_list(const Integer& value) {
  std::vector<u32> limbs;
  for (const u64 word : value.words) append(limbs, {u32(word), u32(word >> 32)});
  return formatted("{:#010x}", fmt::join(limbs, ", "));
}

json field_context(const WordClass& words) {
  constexpr std::array families{"goldilocks", "word", "wide"};
  json field{{"name", words.name()},        {"family", families.at(std::size_t(words.family))},
             {"bits", 8 * words.bytes},     {"headroom", words.headroom},
             {"folds", words.fold_bit > 0}, {"fold_bit", words.fold_bit}};
  if (words.family == WordClass::Family::wide) {
    const Integer& modulus = named_field(*words.field).modulus;
    const auto low = u32(modulus.words[0]);
    u32 inverse = low;
    for (int i = 0; i < 4; ++i) inverse *= 2 - low * inverse;  // Newton: 3 bits become 48
    field["modulus"] = limb_list(modulus);
    field["moduli_in_word"] = ~u64{0} / (modulus.words[3] + 1);
    field["negated_inverse"] = -inverse;
  }
  return field;
}

}  // namespace

Kernel render_kernel(const std::string& file, const std::string& name, json context,
                     const WordClass& words, const Target& target, const PassSchedule& settings,
                     unsigned lds_bytes) {
  const unsigned wave = settings.wave != 0 ? settings.wave : target.wave_sizes.front();
  const unsigned threads = settings.threads;
  // Compilers take a cap on registers as the number of blocks or waves that must fit at once.
  const unsigned block_threads = std::max(threads, wave);
  const unsigned resident_blocks =
      settings.registers == 0
          ? 0
          : std::min({target.registers_per_unit / (settings.registers * block_threads),
                      target.threads_per_unit / block_threads, target.blocks_per_unit});
  context.update(
      {{"template", file},
       {"name", name},
       {"backend", name_of(target.backend)},
       {"assembly", settings.form == ArithmeticForm::native ? target.native_form : "portable"},
       {"dependent_launch", target.dependent_launch},
       {"early", settings.early},
       {"field", field_context(words)},
       {"threads", threads},
       {"wave", wave},
       {"resident_blocks", resident_blocks},
       {"resident_waves", ceil_div(u64{resident_blocks} * block_threads, u64{4} * wave)},
       {"lds_bytes", lds_bytes}});
  const Templates& templates =
      target.custom_templates ? *target.custom_templates : Templates::stock();
  return {name,
          templates.render(file, context),
          context.dump(),
          threads,
          lds_bytes,
          wave,
          settings.cu_mode};
}

Kernel table_kernel(const WordClass& words, const Target& target) {
  const PassSchedule settings{
      .stages = {}, .threads = utility_threads, .form = ArithmeticForm::portable};
  return render_kernel("tables.j2", "fill_table", {{"max_bits", max_log_size}}, words, target,
                       settings, 0);
}

std::vector<Kernel> plan_kernels(const Shape& shape, const Target& target,
                                 const Schedule& schedule) {
  std::vector<Kernel> kernels;
  for (const Pass& pass : lower(shape, target, schedule))
    kernels.push_back(pass_kernel(shape, target, pass));
  kernels.push_back(table_kernel(shape.words, target));
  return kernels;
}

Kernel contract_kernel(const WordClass& words, const Target& target,
                       const std::vector<Contract>& contracts, ArithmeticForm form, unsigned wave) {
  json cases = json::array();
  for (const Contract& contract : contracts) {
    cases.push_back({{"index", cases.size()},
                     {"statement", contract.statement},
                     {"a", contract.a.type},
                     {"b", contract.b.type},
                     {"r", contract.r.type}});
  }
  const PassSchedule settings{.stages = {}, .threads = utility_threads, .wave = wave, .form = form};
  return render_kernel("check/contracts.j2", "run_contract", {{"contracts", cases}}, words, target,
                       settings, 0);
}

Kernel compare_kernel(const Target& target) {
  return render_kernel("check/compare.j2", "compare", json::object(), {}, target,
                       {.stages = {}, .threads = utility_threads}, 0);
}

}  // namespace nttforge
