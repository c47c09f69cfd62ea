#include "tuning_db/plan_text.hpp"

#include <nlohmann/json.hpp>

#include "generator/target.hpp"

namespace nttforge {
namespace {

constexpr std::size_t max_line_bytes = 64 << 10;

constexpr std::array<std::pair<const char*, std::string Record::*>, 8> text_members{
    {{"shape", &Record::shape},
     {"device", &Record::device},
     {"schedule", &Record::schedule},
     {"problem", &Record::problem},
     {"toolchain", &Record::toolchain},
     {"kernels", &Record::kernels},
     {"detail", &Record::detail},
     {"date", &Record::date}}};

double number_in(const nlohmann::json& line, const char* key, double most) {
  const double number = line.at(key).get<double>();
  if (!(number >= 0 && number <= most)) fail("{} is out of range", key);
  return number;
}

Entry parse_entry(std::string_view text) {
  if (text.size() > max_line_bytes) fail("it is longer than {} bytes", max_line_bytes);
  const nlohmann::json line = nlohmann::json::parse(text);
  const auto kind = line.at("kind").get<std::string>();
  if (kind != "winner" && kind != "trial") fail("its kind is {}, not winner or trial", quote(kind));
  Entry entry{Target::named(line.at("arch").get<std::string>()).arch, kind == "trial", {}};
  Record& record = entry.record;
  for (const auto& [key, member] : text_members) record.*member = line.at(key).get<std::string>();
  record.bucket = unsigned(number_in(line, "bucket", 64));
  record.outcome = parse_name<Outcome>(line.at("outcome").get<std::string>(), "its outcome");
  record.milliseconds = number_in(line, "milliseconds", 1e12);
  record.noise = number_in(line, "noise", 1e6);
  return entry;
}

}  // namespace

std::string plan_text(std::vector<Entry> entries) {
  std::sort(entries.begin(), entries.end());
  std::string text;
  for (const auto& [arch, is_trial, record] : entries) {
    nlohmann::ordered_json line{{"arch", arch},
                                {"kind", is_trial ? "trial" : "winner"},
                                {"shape", record.shape},
                                {"bucket", record.bucket},
                                {"outcome", name_of(record.outcome)},
                                {"milliseconds", record.milliseconds},
                                {"noise", record.noise}};
    for (const auto& [key, member] : text_members) line[key] = record.*member;
    text += line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  }
  return text;
}

std::vector<Entry> parse_plan_text(std::string_view text) {
  std::vector<Entry> entries;
  for (const std::string_view line : split(text, "\r\n")) {
    const auto number = [&] { return std::count(text.data(), line.data(), '\n') + 1; };
    try {
      if (line.find_first_not_of(" \t") != std::string_view::npos)
        entries.push_back(parse_entry(line));
    } catch (const InvalidInput& error) {
      fail("line {}: {}", number(), error.what());
    } catch (const nlohmann::json::exception& error) {
      const std::string_view message = error.what();
      fail("line {} is not an exported record: {}", number(),
           quote(message.substr(message.find(']') + 2)));
    }
  }
  return entries;
}

std::vector<Record> shipped_winners(std::string_view arch, std::string_view shape) {
  const auto file = embedded_plans().find(formatted("{}.jsonl", arch));
  if (file == embedded_plans().end()) return {};
  std::vector<Record> winners;
  for (const std::string_view line : split(file->second, "\n")) {
    if (line.find(shape) == std::string_view::npos) continue;  // most lines need no parsing
    Record record = parse_entry(line).record;
    if (shape.empty() || record.shape == shape) winners.push_back(std::move(record));
  }
  return winners;
}

}  // namespace nttforge
