// The input follows one sample, so that it is taken for perf's text.

#include <cstddef>
#include <cstdint>
#include <string>

#include "tests/fuzz/formats/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  cairn::fuzz::Exercise(std::string("a 1 1.000000: cycles:\n")
                            .append(reinterpret_cast<const char*>(data), size));
  return 0;
}
