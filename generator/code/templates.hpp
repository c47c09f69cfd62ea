#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace nttforge {

/// The files of templates/, by their path within it. The build writes this function.
const std::map<std::string, std::string_view>& embedded_templates();

std::string render_template(const std::string& file, const nlohmann::json& context);

}  // namespace nttforge
