#include "generator/code/templates.hpp"

#include <inja/inja.hpp>
#include <mutex>
#include <set>
#include <sstream>

#include "generator/support.hpp"

namespace nttforge {

namespace {

/// From Jinja2's dialect to inja's. Jinja2 drops the newline after a tag, and inja would drop
/// spaces there too, so the newline moves into the tag, where it still counts for the line of an
/// error.
std::string in_inja_dialect(std::string text) {
  for (std::size_t at = 0; (at = text.find("{% elif ", at)) != std::string::npos;)
    text.replace(at, 7, "{% else if");
  for (std::size_t at = 0; (at = text.find("}\n", at + 2)) != std::string::npos;) {
    if ((text[at - 1] == '%' || text[at - 1] == '#') && !text.substr(0, at - 1).ends_with('-'))
      std::rotate(&text[at - 1], &text[at + 1], &text[at + 2]);
  }
  return text;
}

}  // namespace

struct Templates::Parsed {
  const inja::Template& get(const Files& files, const std::string& file) {
    if (templates.contains(file)) return templates.at(file);
    if (!files.contains(file)) fail("there is no template {}", quote(file));
    if (!opened.insert(file).second) fail("the template {} includes itself", quote(file));
    try {
      return templates.emplace(file, environment.parse(in_inja_dialect(files.at(file))))
          .first->second;
    } catch (const inja::InjaError& error) {
      fail("the template {}, line {}: {}", quote(file), error.location.line, error.message);
    }
  }

  std::mutex mutex;
  inja::Environment environment;
  std::map<std::string, inja::Template> templates;
  std::set<std::string> opened;  ///< During one rendering.
};

Templates::Templates(Files replacements)
    : files_(std::move(replacements)), parsed_(std::make_unique<Parsed>()) {
  files_.insert(embedded_templates().begin(), embedded_templates().end());
  inja::Environment& environment = parsed_->environment;
  environment.set_lstrip_blocks(true);
  environment.set_search_included_templates_in_files(false);
  environment.set_include_callback([this](const auto& /*folder*/, const std::string& file) {
    return parsed_->get(files_, file);
  });
}

Templates::~Templates() = default;

const Templates& Templates::stock() {
  static const Templates templates;
  return templates;
}

std::string Templates::render(const std::string& file, const nlohmann::json& context) const {
  const std::lock_guard lock(parsed_->mutex);
  parsed_->opened.clear();
  std::ostringstream text;
  text.imbue(std::locale::classic());  // the host program's locale may group digits
  try {
    parsed_->environment.render_to(text, parsed_->get(files_, file), context);
  } catch (const inja::InjaError& error) {
    fail("the template {} or one that it includes, line {}: {}", quote(file), error.location.line,
         error.message);
  }
  return text.str();
}

}  // namespace nttforge
