#include "runtime/engine.hpp"
#include "runtime/system/output_file.hpp"
#include "tools/cli/commands.hpp"

namespace nttforge {
namespace {

enum class Product { source, context, assembly, object, templates };
constexpr auto spellings(Product) {
  return std::array{"source", "context", "asm", "object", "templates"};
}

std::string extension(Product product, Backend backend) {
  constexpr std::array<std::array<const char*, 3>, 4> by_backend{{{"hip", "cu", "cpp"},
                                                                  {"json", "json", "json"},
                                                                  {"s", "ptx", "s"},
                                                                  {"hsaco", "cubin", "so"}}};
  return by_backend.at(std::size_t(product)).at(std::size_t(backend));
}

std::string contents(Engine& engine, const Kernel& kernel, Product product) {
  if (product == Product::source) return kernel.source;
  if (product == Product::context) return kernel.context + '\n';
  const std::string code = engine.code(kernel).bytes;
  return product == Product::assembly ? engine.cache().compiler().assembly(kernel, code) : code;
}

using Files = std::vector<std::pair<std::string, std::string>>;

Files kernel_files(const Request& request, Product product) {
  const Transform transform = request.transform();
  Engine engine(request.context, Engine::DeviceUse::if_present);
  const Target& target = engine.target();

  Files files;
  const auto add = [&](const std::string& role, const Kernel& kernel) {
    files.emplace_back(formatted("{}_{}.{}", role, kernel.name, extension(product, target.backend)),
                       contents(engine, kernel, product));
  };
  for (const Kernel& kernel :
       pass_kernels(transform.shape, target, engine.choose(transform, request.schedule).schedule))
    add(formatted("pass{}", files.size() + 1), kernel);
  add("setup", table_kernel(transform.shape.words, target));
  return files;
}

}  // namespace

int emit_command(const Request& request, const EmitOptions& options) {
  const auto product = parse_name<Product>(options.what, "--what");
  const std::filesystem::path folder = options.folder;
  const Files files = product == Product::templates
                          ? Files(embedded_templates().begin(), embedded_templates().end())
                          : kernel_files(request, product);
  for (const auto& [name, bytes] : files) {
    const std::filesystem::path file = folder / name;
    if (product == Product::templates && std::filesystem::exists(file) && read_file(file) != bytes)
      fail("{} has been edited, and would be lost: choose another folder", file.string());
  }
  for (const auto& [name, bytes] : files) {
    std::filesystem::create_directories((folder / name).parent_path());
    write_file(folder / name, bytes);
    print_text((folder / name).string());
  }
  return 0;
}

}  // namespace nttforge
