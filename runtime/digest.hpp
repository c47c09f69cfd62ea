#pragma once

#include <string>
#include <string_view>

namespace nttforge {

/// A 128-bit hash as 32 hexadecimal digits. It detects accidents, not attacks.
std::string digest(std::string_view bytes);

}  // namespace nttforge
