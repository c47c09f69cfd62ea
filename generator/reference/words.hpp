#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>
#include <nttforge/integer.hpp>

#include "generator/support.hpp"

namespace nttforge {

static_assert(std::endian::native == std::endian::little, "words are copied to and from bytes");

/// Stored elements of 4, 8 or 32 bytes, in host memory. They start out undefined.
class Words {
 public:
  Words() = default;
  Words(u64 count, unsigned word_bytes);

  u64 size() const { return count_; }
  u64 size_bytes() const { return count_ * word_bytes_; }
  std::byte* data() const { return data_.get(); }

  Integer get(u64 index) const {
    Integer value;
    copy(value.words.data(), data() + index * word_bytes_);
    return value;
  }

  void set(u64 index, const Integer& value) {
    copy(data() + index * word_bytes_, value.words.data());
  }

  void fill_bytes(unsigned char value);

  bool operator==(const Words& other) const {
    return size_bytes() == other.size_bytes() &&
           std::memcmp(data(), other.data(), size_bytes()) == 0;
  }

 private:
  struct Free {
    void operator()(std::byte* data) const { std::free(data); }
  };

  // Constant sizes turn each copy into a move instruction.
  void copy(void* to, const void* from) const {
    if (word_bytes_ == 8) {
      std::memcpy(to, from, 8);
    } else if (word_bytes_ == 4) {
      std::memcpy(to, from, 4);
    } else {
      std::memcpy(to, from, 32);
    }
  }

  u64 count_ = 0;
  unsigned word_bytes_ = 0;
  std::unique_ptr<std::byte, Free> data_;
};

}  // namespace nttforge
