// Any bytes as a FILE argument: folded text, pprof, gzip and raw framing.

#include <cstddef>
#include <cstdint>

#include "tests/fuzz/formats/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  cairn::fuzz::Exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}
