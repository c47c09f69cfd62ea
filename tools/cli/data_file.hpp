// The files of `nttforge run`. They hold a buffer as it lies in memory, padding included.
#pragma once

#include "generator/names.hpp"
#include "generator/problem/transform.hpp"
#include "generator/reference/words.hpp"
#include "runtime/system/output_file.hpp"

namespace nttforge {

enum class Format { text, bin };
constexpr auto spellings(Format) { return std::array{"text", "bin"}; }

/// The elements of a file for `layout`: every row with its padding.
u64 file_elements(const Strided& layout);

/// Throws InvalidInput, with the position, for a wrong count or, in text, a value out of range.
Words read_input(const std::string& path, Format format, const Transform& transform,
                 const Strided& layout);

void write_output(OutputFile& file, Format format, const Words& words);

}  // namespace nttforge
