// `nttforge report`: the databases as one self-contained HTML page.
#pragma once

#include "tools/common/request.hpp"

namespace nttforge {

int report_command(const Request& request, const std::string& output);

/// The files of tools/report/page. The build writes this function.
const std::map<std::string, std::string_view>& embedded_page();

}  // namespace nttforge
