#pragma once

#include "generator/support.hpp"

namespace nttforge {

struct CsvRow {
  unsigned line;
  std::vector<std::string> cells;  ///< Unquoted and trimmed.
  bool is_unclosed = false;        ///< A quote in it is, so it has taken in later lines.
};

/// Leaves out rows that are all blank.
std::vector<CsvRow> parse_csv(std::string_view text, char separator);

/// Quotes a cell where CSV needs it, and keeps a spreadsheet from running it as a formula.
std::string csv_cell(std::string_view text);

}  // namespace nttforge
