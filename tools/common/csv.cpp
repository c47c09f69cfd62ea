#include "tools/common/csv.hpp"

namespace nttforge {
namespace {

std::string trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos
             ? ""
             : std::string(text.substr(first, text.find_last_not_of(" \t") + 1 - first));
}

}  // namespace

std::vector<CsvRow> parse_csv(std::string_view text, char separator) {
  std::vector<CsvRow> rows{{1, {""}}};
  unsigned line = 1;
  bool in_quotes = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool ends_line =
        letter == '\n' || (letter == '\r' && !text.substr(i).starts_with("\r\n"));
    if (ends_line) ++line;
    std::string& cell = rows.back().cells.back();
    if (in_quotes && text.substr(i).starts_with("\"\"")) {
      cell += text[i++];
    } else if (letter == '"' && (in_quotes || trimmed(cell).empty())) {
      in_quotes = !in_quotes;
    } else if (!in_quotes && ends_line) {
      rows.push_back({line, {""}});
    } else if (!in_quotes && letter == separator) {
      rows.back().cells.emplace_back();
    } else if (letter != '\r') {
      cell += letter;
    }
  }
  for (CsvRow& row : rows) std::ranges::transform(row.cells, row.cells.begin(), trimmed);
  std::erase_if(
      rows, [](const CsvRow& row) { return std::ranges::all_of(row.cells, &std::string::empty); });
  return rows;
}

std::string csv_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@") == 0 ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of(",\"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace nttforge
