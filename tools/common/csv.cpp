#include "tools/common/csv.hpp"

namespace nttforge {
namespace {

std::string trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos
             ? ""
             : std::string(text.substr(first, text.find_last_not_of(" \t") + 1 - first));
}

bool ends_cell(std::string_view rest, char separator) {
  const std::size_t next = rest.find_first_not_of(' ');
  return next == std::string_view::npos || contains(std::array{separator, '\r', '\n'}, rest[next]);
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
      // A stray quote would otherwise pair with the next cell's, and swallow the rows between.
      const bool spans_lines = !in_quotes && line > rows.back().line;
      if (spans_lines && !ends_cell(text.substr(i + 1), separator)) rows.back().is_unclosed = true;
    } else if (!in_quotes && ends_line) {
      rows.push_back({line, {""}});
    } else if (!in_quotes && letter == separator) {
      rows.back().cells.emplace_back();
    } else if (letter != '\r') {
      cell += letter;
    }
  }
  if (in_quotes) rows.back().is_unclosed = true;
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
