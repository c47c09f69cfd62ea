#pragma once

#include <map>

#include "generator/problem/transform.hpp"

namespace nttforge {

struct Flag {
  const char* name;
  const char* value;
  const char* help;
};

/// The flags that describe a problem, which every command shares.
const std::vector<Flag>& problem_flags();

/// The text given for each flag, by its name.
using FlagValues = std::map<std::string, std::string>;

/// One problem, or one for each size if --log-n is a range.
std::vector<Problem> problems_from(const FlagValues& values);

/// From a line such as "--log-n 20 --order=nr".
FlagValues parse_flag_line(std::string_view line);
std::string flag_line(const FlagValues& values);

/// A whole number up to `most`; `what` names it in the message if it is not.
u64 parse_count(std::string_view text, std::string_view what, u64 most);

}  // namespace nttforge
