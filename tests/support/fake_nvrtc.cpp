// As much of NVRTC as choosing it needs. The build sets MAJOR.
extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = MAJOR;
  *minor = 99;
  return 0;
}

int nvrtcGetNumSupportedArchs(int* count) { return *count = 1, 0; }
int nvrtcGetSupportedArchs(int* numbers) { return *numbers = 90, 0; }
}
