#include "generator/code/kernel.hpp"

#include <nlohmann/json.hpp>

#include "generator/axes.hpp"
#include "generator/code/templates.hpp"

namespace nttforge {

using nlohmann::json;

void to_json(json& to, const Contract& of) {
  to = {{"function", of.function}, {"form", of.form}, {"constant", of.constant},
        {"a", of.a.type},          {"b", of.b.type},  {"r", of.r.type}};
}

json field_context(const WordClass& words) {
  json field{{"name", words.name()},        {"family", words.family},
             {"bits", 8 * words.bytes},     {"headroom", words.headroom},
             {"folds", words.fold_bit > 0}, {"fold_bit", words.fold_bit}};
  if (words.field) {
    const Integer& modulus = named_field(*words.field).modulus;
    const auto digits = std::bit_cast<std::array<u32, 8>>(modulus.words);
    u32 inverse = digits[0];
    for (int i = 0; i < 4; ++i) inverse *= 2 - digits[0] * inverse;  // Newton: 3 bits become 48
    field["modulus"] = formatted("{:#010x}", fmt::join(digits, ", "));
    field["moduli_in_word"] = ~u64{0} / (modulus.words[3] + 1);
    field["negated_inverse"] = -inverse;
  }
  return field;
}

Kernel render_kernel(const std::string& file, const std::string& name, json context,
                     const Target& target, const PassSchedule& settings, unsigned lds_bytes) {
  const unsigned wave = target.wave_size(settings.wave);
  // Compilers take a cap on registers as the number of blocks or waves that must fit at once.
  const unsigned threads = std::max(settings.threads, wave);
  const unsigned resident_blocks =
      settings.registers == 0 ? 0 : target.resident_blocks(threads, settings.registers);
  for (const Axis& axis : axes()) {
    if (axis.changes_code) context["schedule"][std::string(axis.name)] = axis.of(settings);
  }
  context.update(
      {{"template", file},
       {"name", name},
       {"backend", name_of(target.backend)},
       {"assembly", settings.form == ArithmeticForm::native ? target.native_form : "portable"},
       {"dependent_launch", target.dependent_launch},
       {"threads", settings.threads},
       {"wave", wave},
       {"resident_blocks", resident_blocks},
       {"resident_waves", ceil_div(u64{resident_blocks} * threads, u64{4} * wave)},
       {"lds_bytes", lds_bytes}});
  const Templates& templates =
      target.custom_templates ? *target.custom_templates : Templates::stock();
  Kernel kernel{name, "", context.dump(), settings.threads, lds_bytes, wave, settings.cu_mode};
  kernel.source = templates.render(file, context);
  return kernel;
}

Kernel table_kernel(const WordClass& words, const Target& target) {
  const PassSchedule settings{
      .stages = {}, .threads = utility_threads, .form = ArithmeticForm::portable};
  return render_kernel("tables.j2", "fill_table", {{"field", field_context(words)}}, target,
                       settings);
}

std::vector<Kernel> pass_kernels(const Shape& shape, const Target& target,
                                 const Schedule& schedule) {
  std::vector<Kernel> kernels;
  for (const Pass& pass : lower(shape, target, schedule))
    kernels.push_back(pass_kernel(shape, target, pass));
  return kernels;
}

Kernel contract_kernel(const WordClass& words, const Target& target,
                       const std::vector<Contract>& contracts, ArithmeticForm form, unsigned wave) {
  json cases = contracts;
  for (std::size_t i = 0; i < cases.size(); ++i) cases[i]["index"] = i;
  const PassSchedule settings{.stages = {}, .threads = utility_threads, .wave = wave, .form = form};
  return render_kernel("check/contracts.j2", "run_contract",
                       {{"contracts", cases}, {"field", field_context(words)}}, target, settings);
}

Kernel compare_kernel(const Target& target) {
  return render_kernel("check/compare.j2", "compare", {}, target, {{}, utility_threads});
}

Kernel hold_kernel(const Target& target) {
  return render_kernel("check/hold.j2", "hold", {}, target, {{}, 1});
}

}  // namespace nttforge
