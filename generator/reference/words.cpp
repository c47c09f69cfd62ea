#include "generator/reference/words.hpp"

#include <sys/mman.h>

#include "generator/parallel.hpp"

namespace nttforge {

Words::Words(u64 count, unsigned word_bytes) : count_(count), word_bytes_(word_bytes) {
  // With small pages, first touching a gigabyte takes longer than transforming it.
  constexpr u64 huge_page = 2 << 20;
  const u64 alignment = size_bytes() >= huge_page ? huge_page : 64;
  const u64 bytes = ceil_div(std::max<u64>(size_bytes(), 1), alignment) * alignment;
  data_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, bytes)));
  if (!data_) fail<OutOfMemory>("not enough host memory for {}", size_text(bytes));
  if (alignment == huge_page) madvise(data(), bytes, MADV_HUGEPAGE);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the words
void Words::fill_bytes(unsigned char value) {
  parallel_for(size_bytes(), 4 << 20,
               [&](u64 first, u64 end) { std::memset(data_.get() + first, value, end - first); });
}

}  // namespace nttforge
