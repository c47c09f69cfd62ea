// As much of a HIP runtime as listing devices needs. The linker gives `absent` all other names.
#include <cstring>

extern "C" {

int absent() { return 1; }

int hipGetDeviceCount(int* count) {
  *count = 1;
  return 0;
}

int hipRuntimeGetVersion(int* version) {
  *version = 60'300'000;
  return 0;
}

int hipGetDevicePropertiesR0600(char* properties, int /*device*/) {
  const int units = 48;
  std::memcpy(properties, "Fake Radeon", sizeof "Fake Radeon");
  std::memcpy(properties + 388, &units, sizeof units);
  std::memcpy(properties + 1160, "gfx1100", sizeof "gfx1100");
  return 0;
}
}
