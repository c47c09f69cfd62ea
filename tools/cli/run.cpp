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
  Engine engine(request.context, Engine::DeviceUse::required);
  Queue queue(engine.device(), nullptr);

  const Buffer out(engine.device(), transform.output_bytes());
  std::array<Buffer, 2> in;
  for (std::size_t i = 0; i < operands; ++i) {
    in.at(i) = Buffer(engine.device(), transform.input_bytes());
    queue.upload(in.at(i).data(), read_input(options.inputs[i], format, transform).data(),
                 in.at(i).size());
  }
  const Plan plan(engine.plan(transform, engine.choose(transform, request.schedule)));

  Words result(file_elements(transform.output()), transform.shape.words.bytes);
  if (transform.extent.out_stride !=
      transform.output().tight_stride()) {  // padding is written as zeros
    engine.device()->fill(nullptr, out.data(), 0, out.size());
    result.fill_bytes(0);
  }
  queue.execute(plan, {.in = in[0].data(), .in2 = in[1].data(), .out = out.data()});
  queue.download(result.data(), out.data(), out.size());
  write_output(file, format, result);
  file.commit();
  return 0;
}

}  // namespace nttforge
