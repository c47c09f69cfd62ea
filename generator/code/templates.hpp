#pragma once

#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace nttforge {

/// The files of templates/, by their path within it. The build writes this function.
const std::map<std::string, std::string_view>& embedded_templates();

/// Parses each template once, when it is first needed. Thread-safe.
class Templates {
 public:
  using Files = std::map<std::string, std::string>;

  /// The embedded templates, with `replacements` over them.
  explicit Templates(Files replacements = {});
  ~Templates();

  static const Templates& stock();

  const Files& files() const { return files_; }

  /// Throws InvalidInput if a template is at fault.
  std::string render(const std::string& file, const nlohmann::json& context) const;

 private:
  struct Parsed;

  Files files_;
  std::unique_ptr<Parsed> parsed_;
};

}  // namespace nttforge
