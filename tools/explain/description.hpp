// All that `explain` knows of a plan, as the JSON that it prints or lays out as text.
#pragma once

#include <nlohmann/json.hpp>

#include "runtime/engine.hpp"
#include "tools/common/request.hpp"

namespace nttforge {

/// Of the `forced` schedule, or of the loader's choice if that is empty. Compiles its kernels.
nlohmann::ordered_json describe_plan(Engine& engine, const Request& request,
                                     const Transform& transform, std::string_view forced);

/// If `plan` has the key "against", the two plans stand side by side.
std::string explanation_text(const nlohmann::ordered_json& plan);

}  // namespace nttforge
