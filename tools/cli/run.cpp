#include <future>

#include "runtime/loaded_plan.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/data_file.hpp"

namespace nttforge {

int run_command(const Request& request, const RunOptions& options) {
  const Transform transform = request.transform();
  const auto format = parse_name<Format>(options.format, "--format");
  const std::size_t operands = transform.shape.op == Op::multiply ? 2 : 1;
  if (options.inputs.size() != operands) {
    fail("--op {} takes {} --in, not {}", name_of(transform.shape.op), operands,
         options.inputs.size());
  }
  OutputFile file(options.output);

  // Starting the driver takes about as long as reading a gigabyte.
  std::array<Words, 2> in;
  auto reading = std::async(std::launch::async, [&] {
    for (std::size_t i = 0; i < operands; ++i)
      in.at(i) = read_input(options.inputs[i], format, transform,
                            i == 0 ? transform.input() : transform.second_input());
  });
  Engine engine(request.context, Engine::DeviceUse::required);
  reading.get();
  const Plan plan(engine.plan(transform, request.schedule));
  Queue queue(engine.device(), nullptr);

  const Strided output = transform.output();
  const bool padded = output.stride != output.tight_stride();
  const bool in_place =
      !padded && file_elements(output) == in[0].size() && transform.shape.has_alike_sides();
  Words separate(in_place ? 0 : file_elements(output), transform.shape.words.bytes);
  if (padded) separate.fill_bytes(0);
  const Words& result = in_place ? in[0] : separate;
  queue.execute_host(plan, {.in = in[0].data(), .in2 = in[1].data(), .out = result.data()});
  write_output(file, format, result);
  file.commit();
  return 0;
}

}  // namespace nttforge
