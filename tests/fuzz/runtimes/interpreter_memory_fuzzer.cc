// The input answers each read that a walk of an interpreter makes, as a process
// could that changes its memory meanwhile.

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>
#include <vector>

#include "userspace/runtimes/native_runtime_walker.h"
#include "userspace/runtimes/runtime.h"

namespace {

// Mostly what a walker would go on with: a pointer, or a small number.
uint64_t LikelyWord(FuzzedDataProvider& input) {
  const uint8_t choice = input.ConsumeIntegral<uint8_t>();
  if (choice < 128) return 0x10000 + 8 * choice;
  return choice < 224 ? choice - 128 : input.ConsumeIntegral<uint64_t>();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  const cairn_taught_place place{
      .numbers = {0x10000, 0x10008},
      .runtime =
          input.ConsumeIntegralInRange<uint8_t>(1, cairn::AllRuntimes().size()),
      .variant = input.ConsumeIntegralInRange<uint8_t>(0, 4),
      .has_globals = true};
  const auto read = [&](uint64_t, void* to, size_t count) {
    for (size_t at = 0; at < count && input.remaining_bytes() > 0; at += 8) {
      // A window is mostly not looked at.
      const uint64_t word =
          at < 256 || count - at < 256 ? LikelyWord(input) : 0;
      std::memcpy(static_cast<char*>(to) + at, &word,
                  std::min<size_t>(8, count - at));
    }
    return input.remaining_bytes() > 0;
  };
  std::set<uint64_t> keys = {0};
  const auto is_defined = [&](uint64_t key) { return keys.contains(key); };
  const auto define = [&](const cairn::Definition& definition) {
    cairn::RuntimeWithId(definition.runtime)->Decode(definition);
    keys.insert(definition.key);
  };
  constexpr uint32_t kMaxDepth = 8;
  std::vector<cairn_runtime_frame> frames;
  cairn::WalkRuntime({0, 0, read, is_defined, define, 1, place}, kMaxDepth,
                     frames);
  for (const cairn_runtime_frame& frame : frames) {
    if (frames.size() > kMaxDepth || !keys.contains(frame.key)) abort();
  }
  return 0;
}
