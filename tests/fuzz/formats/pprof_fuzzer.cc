// Fields come in any order, so the input follows a small valid profile, which
// it can refer to and add to.

#include <cstddef>
#include <cstdint>
#include <string>

#include "tests/fuzz/formats/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto start =
      cairn::ProfileReader(cairn::ByteSource::FromBytes(
                               "cpu;nanoseconds;delay;process;[kernel];ab12 1"))
          .Read();
  cairn::fuzz::Exercise(cairn::EncodePprof(start->profile)
                            .append(reinterpret_cast<const char*>(data), size));
  return 0;
}
