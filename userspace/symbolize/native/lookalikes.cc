#include "userspace/symbolize/native/lookalikes.h"

#include <elf.h>

#include <algorithm>
#include <optional>
#include <string>

#include "userspace/base/byte_reader.h"
#include "userspace/elf/stubs.h"

namespace cairn {
namespace {

// GCC copies only what it would inline, and puts it in the same object file.
constexpr uint64_t kLongestCopy = 4096;
constexpr uint64_t kFurthestCopy = 64 << 10;
constexpr size_t kMaxLookalikes = 16;

uint32_t WordAt(absl::string_view code, size_t at) {
  return ByteReader(code.substr(at)).U32();
}

// Whether these 4 bytes differ only because the copy lies `distance` further
// on, and so is at another distance from what it calls and loads.
bool IsSameReference(uint16_t machine, uint32_t original, uint32_t copy,
                     uint64_t distance) {
  const auto moved = static_cast<uint32_t>(distance);
  if (machine != EM_AARCH64) return original - copy == moved;
  constexpr uint32_t kBranchDistance = 0x03ffffff;
  constexpr uint32_t kAdrpWithoutPage = 0x9f00001f;
  if ((original & 0x7c000000) == 0x14000000) {  // b, bl
    return original >> 26 == copy >> 26 &&
           ((original - copy - moved / 4) & kBranchDistance) == 0;
  }
  return (original & 0x9f000000) == 0x90000000 &&  // adrp
         ((original ^ copy) & kAdrpWithoutPage) == 0;
}

bool IsCopy(uint16_t machine, absl::string_view original,
            absl::string_view copy, uint64_t distance) {
  if (original.empty() || original.size() != copy.size()) return false;
  for (size_t at = 0; at < original.size();) {
    if (original[at] == copy[at]) {
      ++at;
      continue;
    }
    // The word may begin with bytes that happen to be equal.
    size_t word = at - std::min<size_t>(at, 3);
    while (word <= at && !IsSameReference(machine, WordAt(original, word),
                                          WordAt(copy, word), distance)) {
      ++word;
    }
    if (word > at) return false;
    at = word + 4;
  }
  return true;
}

}  // namespace

Lookalikes::Lookalikes(const ElfFile& binary, SymbolTable& table)
    : binary_(binary), table_(table) {
  table.ForEachUpToSize(kLongestLoneJump, [&](const Symbol& symbol) {
    if (const auto target = LoneJumpTarget(binary, symbol)) {
      jumps_.push_back({*target, symbol.start});
    }
  });
  std::ranges::sort(jumps_);
  jumps_.erase(std::unique(jumps_.begin(), jumps_.end()), jumps_.end());
}

std::vector<Symbol> Lookalikes::Of(const Symbol& function) {
  std::vector<Symbol> found;
  for (const Jump& jump :
       std::ranges::equal_range(jumps_, function.start, {}, &Jump::target)) {
    table_.ForEachSized(jump.start, jump.start + 1, 1, kLongestLoneJump,
                        [&](const Symbol& symbol) {
                          if (found.size() < kMaxLookalikes)
                            found.push_back(symbol);
                        });
    if (found.size() == kMaxLookalikes) break;
  }
  if (function.size <= kLongestLoneJump || function.size > kLongestCopy) {
    return found;
  }
  std::string code;
  table_.ForEachSized(
      function.start - std::min(function.start.value(), kFurthestCopy),
      function.start + kFurthestCopy, function.size, function.size,
      [&](const Symbol& other) {
        if (other.start == function.start || found.size() == kMaxLookalikes) {
          return;
        }
        if (code.empty()) code = binary_.ReadLoaded(function.start, other.size);
        if (IsCopy(binary_.machine(), code,
                   binary_.ReadLoaded(other.start, other.size),
                   other.start - function.start)) {
          found.push_back(other);
        }
      });
  return found;
}

}  // namespace cairn
