// The input is a list of changes to a sound interpreter's memory, which is then
// walked as BPF would.

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

#include "tests/support/python_image.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using cairn::test::PythonImage;
  FuzzedDataProvider input(data, size);
  PythonImage image(input.ConsumeIntegral<uint8_t>() % CAIRN_PYTHON_LAYOUTS);
  const uint32_t max_depth = input.ConsumeIntegralInRange(1, 8);
  const auto inside = [&] {
    return PythonImage::kStart + input.ConsumeIntegralInRange(0, 8192);
  };
  while (input.remaining_bytes() > 0) {
    const uint64_t address =
        input.ConsumeBool() ? inside()
                            : image.fields()[input.ConsumeIntegral<uint8_t>() %
                                             image.fields().size()];
    if (input.ConsumeBool()) {
      image.Put(address, input.ConsumeIntegral<uint8_t>());
    } else {
      image.Put(address, input.ConsumeBool()
                             ? inside() / 8 * 8
                             : input.ConsumeIntegral<uint64_t>());
    }
  }
  const PythonImage::Walk walk = image.Walked(max_depth);
  if (walk.frames.size() > max_depth) abort();
  for (const cairn_runtime_frame& frame : walk.frames) {
    if (frame.key == 0) continue;
    walk.functions.at(frame.key).LineAt(static_cast<int32_t>(frame.position));
  }
  return 0;
}
