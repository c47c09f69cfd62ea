#include "runtime/c_api/descriptors.hpp"

#include <cstring>
#include <span>

#include "generator/names.hpp"

namespace nttforge {
namespace {

// Each descriptor's size in the first release that had it. These never change.
constexpr std::size_t first_options_size = 72;
constexpr std::size_t first_problem_size = 128;
constexpr std::size_t first_call_size = 72;
constexpr std::size_t first_info_size = 64;
constexpr std::size_t max_descriptor_size = 4096;

void check_size(std::size_t size, std::size_t first_size, std::string_view name) {
  if (size < first_size || size > max_descriptor_size)
    fail("the `size` of an {0} is {1}: set it to sizeof({0})", name, size);
}

/// An older caller's descriptor is extended with zeros. A newer one may use only what is known
/// here.
template <class Descriptor>
Descriptor known_part(const Descriptor& given, std::size_t first_size, std::string_view name) {
  check_size(given.size, first_size, name);
  const std::string_view bytes(reinterpret_cast<const char*>(&given), given.size);
  if (bytes.find_first_not_of('\0', sizeof(Descriptor)) != std::string_view::npos)
    fail("an {} sets members that nttforge {} does not have", name, NTTFORGE_VERSION);
  Descriptor known{};
  std::memcpy(&known, &given, std::min(given.size, sizeof known));
  return known;
}

/// The C constants are the C++ enumerators, counted from 1.
template <class Enum>
std::optional<Enum> choice(u64 value, std::string_view name) {
  if (value > spellings(Enum{}).size()) fail("the problem's `{}` has no value {}", name, value);
  return value == 0 ? std::nullopt : std::optional(Enum(value - 1));
}

template <class Item>
std::span<const Item> list(const Item* items, std::size_t count, std::string_view name) {
  if (count > max_limbs) fail("a list of {} has at most {}, not {}", name, max_limbs, count);
  if (items == nullptr && count != 0) fail("`{}` is null, and its count is {}", name, count);
  return {items, count};
}

/// A problem has no meaning with an empty list, which would pass for none and take the default.
template <class Item>
std::span<const Item> filled_list(const Item* items, std::size_t count, std::string_view name) {
  if (items != nullptr && count == 0) fail("`{}` is given, and its count is 0", name);
  return list(items, count, name);
}

std::string text(const char* given) { return given != nullptr ? given : ""; }

Integer integer(const nttforge_integer& given) {
  Integer value;
  std::ranges::copy(given.words, value.words.begin());
  return value;
}

}  // namespace

ContextOptions options_from(const nttforge_context_options* given) {
  if (given == nullptr) return {};
  const auto known = known_part(*given, first_options_size, "nttforge_context_options");
  ContextOptions options{.arch = text(known.arch),
                         .database = text(known.database),
                         .cache = text(known.cache),
                         .shipped_plans = known.no_shipped_plans == 0,
                         .templates = text(known.templates)};
  if (known.device != nullptr) options.device = *known.device;
  if (known.warn != nullptr)
    options.warn = [known](const std::string& message) {
      known.warn(known.warn_data, message.c_str());
    };
  return options;
}

Call call_from(const nttforge_call* given, std::vector<Item>& items) {
  if (given == nullptr) return {};
  const auto known = known_part(*given, first_call_size, "nttforge_call");
  Call call{.in = known.in,
            .in2 = known.in2,
            .out = known.out,
            .in_stride = known.in_stride,
            .out_stride = known.out_stride};
  if (known.batch != 0 || known.exact_batch != 0) call.batch = known.batch;
  const auto limbs = list(known.limbs, known.limb_count, "limbs");
  if (known.limbs != nullptr) call.limbs = limbs;
  if (known.shift != nullptr) call.shift = integer(*known.shift);
  if (known.items == nullptr && known.item_count != 0)
    fail("`items` is null, and its count is {}", known.item_count);
  for (const auto& [limb, in, out, in2] : std::span(known.items, known.item_count))
    items.push_back({limb, in, out, in2});
  if (known.items != nullptr) call.items = items;
  return call;
}

std::pair<Problem, std::string> problem_from(const nttforge_problem& given) {
  const auto known = known_part(given, first_problem_size, "nttforge_problem");
  const auto moduli = filled_list(known.moduli, known.modulus_count, "moduli");
  Problem problem{.field = choice<Field>(known.field, "field"),
                  .moduli = {moduli.begin(), moduli.end()},
                  .log_n = known.log_n,
                  .op = choice<Op>(known.op, "op").value_or(Op::forward),
                  .ring = choice<Ring>(known.ring, "ring"),
                  .order = choice<Order>(known.order, "order"),
                  .lde_from = choice<LdeFrom>(known.lde_from, "lde_from"),
                  .layout = choice<Layout>(known.layout, "layout"),
                  .in_stride = known.in_stride,
                  .out_stride = known.out_stride,
                  .form = choice<Form>(known.form, "form"),
                  .word_bits = known.word_bits,
                  .convention = choice<Convention>(known.convention, "convention"),
                  .in_layout = choice<Layout>(known.in_layout, "in_layout"),
                  .out_layout = choice<Layout>(known.out_layout, "out_layout"),
                  .shift_from = choice<ShiftFrom>(known.shift_from, "shift_from"),
                  .in2_from = choice<LdeFrom>(known.in2_from, "in2_from"),
                  .in2_batch = choice<In2Batch>(known.in2_batch, "in2_batch")};
  if (known.in_length != 0) problem.in_length = known.in_length;
  if (known.coset_count != 0)
    problem.cosets = {known.first_coset, known.first_coset + known.coset_count - 1};
  if (known.coset_count == 0 && known.first_coset != 0)
    fail("`first_coset` is given, and `coset_count` is 0");
  for (const nttforge_integer& root : filled_list(known.roots, known.root_count, "roots"))
    problem.roots.push_back(integer(root));
  if (known.shift != nullptr) problem.shift = integer(*known.shift);
  if (known.batch != 0) problem.batch = known.batch;
  if (known.input_bound != 0) problem.input_bound = known.input_bound;
  if (known.blowup != 0) {
    if (!std::has_single_bit(known.blowup))
      fail("the blow-up is {}; it must be a power of two", known.blowup);
    problem.log_blowup = floor_log2(known.blowup);
  }
  return {problem, text(known.schedule)};
}

void write_info(nttforge_plan_info info, nttforge_plan_info& to) {
  check_size(to.size, first_info_size, "nttforge_plan_info");
  info.size = to.size;
  std::memset(&to, 0, info.size);
  std::memcpy(&to, &info, std::min(info.size, sizeof info));
}

}  // namespace nttforge
