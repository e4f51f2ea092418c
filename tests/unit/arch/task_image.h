#ifndef CAIRN_TESTS_UNIT_ARCH_TASK_IMAGE_H_
#define CAIRN_TESTS_UNIT_ARCH_TASK_IMAGE_H_

// A task's memory, for the walker of any architecture to walk on this one.

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "cairn/record.h"
#include "userspace/unwind/walk/native_walker.h"

namespace cairn {

using Walker = decltype(WalkStack);
// NOLINTNEXTLINE(readability-identifier-naming): named by the build.
Walker WalkStack_arm64, WalkStack_ppc64le, WalkStack_s390x, WalkStack_x86_64;

namespace test {

struct Walked {
  std::vector<uint64_t> addresses;  // Innermost first.
  cairn_stop_reason stop;
};

struct TaskImage {
  static constexpr size_t kMaxDepth = 10000;

  bool is_big_endian = false;
  std::map<uint64_t, std::string> regions;  // By their first address.
  // By the address looked up. All other code keeps a frame pointer.
  std::map<uint64_t, cairn_rule> rules;

  template <typename Word>
  void Put(uint64_t address, const std::vector<Word>& words) {
    regions[address].assign(reinterpret_cast<const char*>(words.data()),
                            words.size() * sizeof(Word));
  }

  bool Read(uint64_t address, uint64_t* word) const {
    auto region = regions.upper_bound(address);
    if (region == regions.begin()) return false;
    const auto& [start, bytes] = *--region;
    if (address - start > bytes.size() - sizeof(*word)) return false;
    std::memcpy(word, &bytes[address - start], sizeof(*word));
    if (is_big_endian) *word = __builtin_bswap64(*word);
    return true;
  }

  Walked Walk(Walker* walker, const cairn_walk& start) const {
    const auto read = [&](uint64_t at, uint64_t* word) {
      return Read(at, word);
    };
    const cairn_rule usual = {.kind = CAIRN_RULE_FRAME_POINTER};
    const auto find_rule = [&](uint64_t at) {
      return rules.contains(at) ? &rules.at(at) : &usual;
    };
    Walked walked;
    std::vector<NativeFrame> frames;
    walked.stop = walker(start, {read, read, find_rule}, /*use_rules=*/true,
                         kMaxDepth, frames, nullptr);
    for (const NativeFrame frame : frames) {
      walked.addresses.push_back(frame.address().value());
    }
    return walked;
  }
};

}  // namespace test
}  // namespace cairn

#endif  // CAIRN_TESTS_UNIT_ARCH_TASK_IMAGE_H_
