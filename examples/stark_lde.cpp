// Extends a STARK trace as Plonky3's FRI commits to it: a row-major BabyBear matrix, evaluated on a
// coset of twice its height, with the rows in bit-reversed order.
#include <cstdio>
#include <nttforge/nttforge.hpp>

namespace {

constexpr std::uint64_t p = 0x78000001;
constexpr std::uint64_t generator = 31;
constexpr unsigned log_height = 8;
constexpr std::size_t height = 1 << log_height;
constexpr std::size_t width = 3;

std::uint32_t to_montgomery(std::uint64_t value) { return std::uint32_t((value << 32) % p); }

/// Each row is (a, b, a + b), and the next one starts with its last two.
std::vector<std::uint32_t> fibonacci_trace() {
  std::vector<std::uint32_t> trace;
  for (std::uint64_t a = 0, b = 1; trace.size() < height * width;) {
    const std::uint64_t sum = (a + b) % p;
    trace.insert(trace.end(), {to_montgomery(a), to_montgomery(b), to_montgomery(sum)});
    a = b;
    b = sum;
  }
  return trace;
}

std::uint64_t power(std::uint64_t base, std::uint64_t exponent) {
  if (exponent == 0) return 1;
  return power(base * base % p, exponent / 2) * (exponent % 2 == 1 ? base : 1) % p;
}

/// The polynomial through a column of the trace, at x, by the barycentric formula.
std::uint64_t interpolate(const std::vector<std::uint32_t>& trace, std::size_t column,
                          std::uint64_t x) {
  std::uint64_t sum = 0;
  for (std::size_t row = 0; row < height; ++row) {
    const std::uint64_t point = power(generator, (p - 1) / height * row);
    sum += trace[row * width + column] * point % p * power((x + p - point) % p, p - 2) % p;
  }
  return sum % p * (power(x, height) + p - 1) % p * power(height, p - 2) % p;
}

}  // namespace

int main() try {
  const nttforge::Context gpu;
  const nttforge::Plan plan = gpu.plan({.field = nttforge::babybear,
                                        .log_n = log_height,
                                        .batch = width,
                                        .op = nttforge::Op::lde,
                                        .log_blowup = 1,
                                        .convention = nttforge::Convention::plonky3});

  // A prover would leave the extension on the device, to hash it there.
  const nttforge::Buffer trace = gpu.allocate(plan.input_bytes());
  const nttforge::Buffer extension = gpu.allocate(plan.output_bytes());
  nttforge::Queue queue = gpu.queue();
  const std::vector<std::uint32_t> values = fibonacci_trace();
  queue.upload(trace.data(), values.data(), trace.size());
  queue.execute(plan, {.in = trace.data(), .out = extension.data()});
  std::vector<std::uint32_t> rows(2 * height * width);
  queue.download(rows.data(), extension.data(), extension.size());

  // The coset starts at the generator, and bit reversal puts its negative in the second row.
  for (std::size_t column = 0; column < width; ++column) {
    if (rows[column] != interpolate(values, column, generator) ||
        rows[width + column] != interpolate(values, column, p - generator))
      throw nttforge::Error("the extension is wrong");
  }
  std::printf("extended %zu rows to %zu on %s\n", height, 2 * height, gpu.arch().c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
