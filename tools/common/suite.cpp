#include "tools/common/suite.hpp"

#include <filesystem>
#include <functional>
#include <set>

#include "runtime/system/files.hpp"
#include "tools/common/csv.hpp"

namespace nttforge {
namespace {

struct Columns {
  unsigned name;
  unsigned flags;
};

std::optional<Columns> as_header(std::vector<std::string> cells) {
  for (std::string& cell : cells) {
    std::ranges::transform(cell, cell.begin(),
                           [](unsigned char letter) { return char(std::tolower(letter)); });
  }
  const auto name = index_of(cells, "name");
  const auto flags = index_of(cells, "flags");
  return name && flags ? std::optional(Columns{*name, *flags}) : std::nullopt;
}

/// A row that has flags is never passed over as a title or a comment, whatever it starts with.
bool has_flags(const CsvRow& row) {
  return std::ranges::any_of(row.cells, [](const std::string& cell) {
    return cell.starts_with("--") && std::isalpha(static_cast<unsigned char>(cell[2])) != 0;
  });
}

std::vector<Workload> workloads_in(const CsvRow& row, const CsvRow& header, Columns columns) {
  if (row.cells.size() <= std::max(columns.name, columns.flags)) fail("the row has too few cells");
  const auto last_used =
      std::find_if_not(row.cells.rbegin(), row.cells.rend(), std::mem_fn(&std::string::empty));
  if (row.cells.rend() - last_used > std::ssize(header.cells)) {
    fail("the row has more cells than the header: put flags that hold a comma in quotes");
  }
  return workloads_from(parse_flag_line(row.cells[columns.flags]), row.cells[columns.name]);
}

std::vector<Workload> parse_suite(std::string_view text, const std::string& origin) {
  // The separator is the one that makes a header appear; whatever is above that is a title.
  for (const char separator : {',', ';', '\t', '|'}) {
    const std::vector<CsvRow> rows = parse_csv(text, separator);
    const auto header = std::ranges::find_if(
        rows, [](const CsvRow& row) { return as_header(row.cells).has_value(); });
    if (header == rows.end()) continue;
    std::vector<Workload> workloads;
    for (auto row = rows.begin(); row != rows.end(); ++row) {
      try {
        if (row->is_unclosed) fail("a quote is not closed");
        if (row < header && has_flags(*row)) fail("the row stands above the header");
        const bool is_remark = row < header || (row->cells[0].starts_with('#') && !has_flags(*row));
        if (is_remark || row->cells == header->cells) continue;
        append(workloads, workloads_in(*row, *header, *as_header(header->cells)));
      } catch (const InvalidInput& error) {
        fail("{}, line {}: {}", origin, row->line, error.what());
      }
    }
    if (workloads.empty()) fail("{} has no rows", origin);
    return workloads;
  }
  fail("{} has no header with the columns name and flags", origin);
}

/// The suites for each kind of user together. Problems that share their tuning appear once.
std::vector<Workload> default_suite() {
  std::vector<Workload> all;
  std::set<std::pair<std::string, unsigned>> keys;
  for (const char* suite : {"stark", "snark", "fhe", "scaling"}) {
    for (Workload& workload : load_suite(suite)) {
      if (keys.emplace(workload.transform.shape.key(), workload.transform.batch_bucket()).second)
        all.push_back(std::move(workload));
    }
  }
  return all;
}

}  // namespace

std::vector<Workload> workloads_from(const FlagValues& flags, const std::string& name) {
  const std::vector<Problem> problems = problems_from(flags);
  std::vector<Workload> workloads;
  for (const Problem& problem : problems) {
    Transform transform = Transform::of(problem);
    const bool calls_vary = std::exchange(transform.calls_vary, false);
    FlagValues own = flags;
    own["--log-n"] = std::to_string(problem.log_n);
    const std::string numbered =
        problems.size() == 1 ? name : formatted("{}-{}", name, problem.log_n);
    workloads.push_back(
        {name.empty() ? transform.describe() : numbered, transform, flag_line(own), calls_vary});
  }
  return workloads;
}

Workload workload_of(std::string_view flags) {
  std::vector<Workload> workloads = workloads_from(parse_flag_line(flags));
  if (workloads.size() != 1) fail("one size is expected, not a range");
  return std::move(workloads[0]);
}

std::vector<Workload> load_suite(const std::string& name_or_path) {
  if (name_or_path == "default") return default_suite();
  const auto built_in = embedded_suites().find(name_or_path + ".csv");
  if (built_in != embedded_suites().end()) return parse_suite(built_in->second, name_or_path);
  if (name_or_path != "-" && !std::filesystem::exists(name_or_path)) {
    std::vector<std::string> names{"default"};
    for (const auto& [file, text] : embedded_suites())
      names.push_back(std::filesystem::path(file).stem());
    fail("the suite {} is neither a file nor one of {}", quote(name_or_path),
         fmt::join(names, ", "));
  }
  return parse_suite(read_text(name_or_path), name_or_path);
}

}  // namespace nttforge
