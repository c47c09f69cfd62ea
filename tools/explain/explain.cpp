#include "tools/explain/explain.hpp"

#include "tools/explain/description.hpp"

namespace nttforge {

int explain_command(const Request& request, const ExplainOptions& options) {
  const Transform transform = request.transform();
  Engine engine(request.context, Engine::DeviceUse::if_present);
  nlohmann::ordered_json plan = describe_plan(engine, request, transform, request.schedule);
  if (!options.against.empty())
    plan["against"] = describe_plan(engine, request, transform, options.against);
  print_text(options.json
                 ? plan.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace)
                 : explanation_text(plan));
  return 0;
}

}  // namespace nttforge
