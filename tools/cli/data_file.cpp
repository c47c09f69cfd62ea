#include "tools/cli/data_file.hpp"

#include "generator/problem/input_range.hpp"

namespace nttforge {
namespace {

Integer parse_value(std::string_view text) {
  if (text.size() > 2 && text.front() == '"' && text.back() == '"')
    text = text.substr(1, text.size() - 2);
  const std::size_t point = text.find_first_not_of("0123456789");
  const bool is_padded =
      text.starts_with('0') && text.find_first_not_of('0') != std::string_view::npos;
  const bool has_letters = text.find_first_of("abcdfABCDF") != std::string_view::npos;
  if ((is_padded || has_letters) &&
      text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos) {
    fail("{} looks like hexadecimal with no 0x: add that, or write decimal with no leading zeros",
         quote(text));
  }
  if (point != 0 && point != std::string_view::npos &&
      std::string_view(".eE").find(text[point]) != std::string_view::npos)
    fail("{} is not written as an integer, and may have lost digits: save plain digits",
         quote(text));
  return Integer::parse(text);
}

u64 read_numbers(const std::string& path, const InputRange& range, Words& words) {
  constexpr std::string_view separators = " \t\r\n\f\v,;[]";
  constexpr std::string_view line_ends = "\r\n";
  const std::string contents = read_text(path);
  const std::string_view text = contents;
  u64 count = 0;
  for (std::size_t start = 0, end = 0;
       (start = text.find_first_not_of(separators, end)) != std::string_view::npos;) {
    const bool is_comment =
        text[start] == '#' && (start == 0 || contains(line_ends, text[start - 1]));
    end = text.find_first_of(is_comment ? line_ends : separators, start);
    if (is_comment) continue;
    try {
      const Integer value = parse_value(text.substr(start, end - start));
      if (count < words.size()) {
        range.check(count, value);
        words.set(count, value);
      }
    } catch (const InvalidInput& error) {
      const auto line = std::ranges::count(text.substr(0, start), '\n') + 1;
      fail("{}, line {}, value {}: {}", path, line, count + 1, error.what());
    }
    ++count;
  }
  return count;
}

/// The values are checked when they are used.
u64 read_binary(const std::string& path, Words& words) {
  const FileDescriptor file = open_input(path);
  const u64 word_bytes = words.size_bytes() / words.size();
  const u64 bytes = read_some(file.get(), words.data(), words.size_bytes(), path);
  if (char extra = 0; read_some(file.get(), &extra, 1, path) > 0) {
    fail("{} is longer than the {} words of {} bytes that this problem takes", path, words.size(),
         word_bytes);
  }
  if (bytes % word_bytes != 0)
    fail("{} has {} bytes, which is not a whole number of {}-byte words", path, bytes, word_bytes);
  return bytes / word_bytes;
}

}  // namespace

u64 file_elements(const Strided& layout) { return layout.rows() * layout.stride; }

Words read_input(const std::string& path, Format format, const Transform& transform,
                 const Strided& layout) {
  Words words(file_elements(layout), transform.shape.words.bytes);
  const InputRange range(transform.shape, layout, transform.limbs);
  const u64 count =
      format == Format::text ? read_numbers(path, range, words) : read_binary(path, words);
  // The last row may come without its padding.
  if (count != words.size() && count != layout.span()) {
    fail("{} holds {} values, and this problem takes {}", path, count, words.size());
  }
  return words;
}

void write_output(OutputFile& file, Format format, const Words& words) {
  if (format == Format::bin)
    return file.write({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
  std::string lines;
  for (u64 index = 0; index < words.size(); ++index) {
    (lines += words.get(index).to_string()) += '\n';
    if (lines.size() > 1 << 20 || index + 1 == words.size()) file.write(std::exchange(lines, {}));
  }
}

}  // namespace nttforge
