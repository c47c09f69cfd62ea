#include "generator/code/templates.hpp"

#include <inja/inja.hpp>
#include <mutex>
#include <sstream>

namespace nttforge {
namespace {

/// Parses each template once, when it is first needed.
class Templates {
 public:
  Templates() {
    environment_.set_trim_blocks(true);
    environment_.set_lstrip_blocks(true);
    environment_.set_search_included_templates_in_files(false);
    environment_.set_include_callback(
        [this](const auto& /*folder*/, const std::string& file) { return parsed(file); });
  }

  std::string render(const std::string& file, const nlohmann::json& context) {
    const std::lock_guard lock(mutex_);
    std::ostringstream text;
    text.imbue(std::locale::classic());  // the host program's locale may group digits
    environment_.render_to(text, parsed(file), context);
    return text.str();
  }

 private:
  const inja::Template& parsed(const std::string& file) {
    if (!parsed_.contains(file))
      parsed_.emplace(file, environment_.parse(embedded_templates().at(file)));
    return parsed_.at(file);
  }

  std::mutex mutex_;
  inja::Environment environment_;
  std::map<std::string, inja::Template> parsed_;
};

}  // namespace

std::string render_template(const std::string& file, const nlohmann::json& context) {
  static Templates templates;
  return templates.render(file, context);
}

}  // namespace nttforge
