#ifndef CAIRN_ARCH_ARM64_CODE_PATTERNS_H_
#define CAIRN_ARCH_ARM64_CODE_PATTERNS_H_

// Unwind rules for code that comes without any. For userspace only.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "arch/known_code.h"
#include "cairn/rule.h"
#include "registers.h"

namespace cairn::arch {

// For a function that has put `bytes` on the stack and changed no register.
constexpr cairn_rule RuleAfterPushing(int32_t bytes) {
  return {.kind = CAIRN_RULE_CFA,
          .cfa_register = CAIRN_ARCH_SP,
          .return_saved = CAIRN_SAVED_IN_REGISTER,
          .cfa_offset = bytes,
          .return_offset = CAIRN_ARCH_LINK};
}

// Go's tables give the frame's size alone. The return address is the frame's
// lowest word, and the caller's frame pointer lies just below it.
constexpr cairn_rule GoRule(int32_t sp_delta) {
  cairn_rule rule = RuleAfterPushing(sp_delta);
  if (sp_delta > 0) {
    rule.return_saved = rule.fp_saved = CAIRN_SAVED_AT_CFA;
    rule.return_offset = -sp_delta;
    rule.fp_offset = static_cast<int32_t>(-int64_t{sp_delta} - 8);
  }
  rule.base_saved = CAIRN_SAVED_UNKNOWN;
  return rule;
}

inline constexpr size_t kPltSlotSize = 16;

// For byte `offset` of an aligned slot of a procedure linkage table. Only its
// header, which takes two slots, pushes anything.
inline cairn_rule PltRule(std::string_view slot, size_t offset) {
  constexpr std::string_view kPush = "\xf0\x7b\xbf\xa9";  // x16 and x30
  constexpr std::string_view kTwoNops = "\x1f\x20\x03\xd5\x1f\x20\x03\xd5";
  const bool has_pushed = slot.substr(0, offset).find(kPush) != slot.npos ||
                          slot.ends_with(kTwoNops);
  return RuleAfterPushing(has_pushed ? 16 : 0);
}

inline constexpr KnownCode kKnownCode[] = {
    // mov x8, #139; svc #0: a handler returns here, in the vDSO.
    {{"\x68\x11\x80\xd2\x01\x00\x00\xd4", 8}, 1, {.kind = CAIRN_RULE_SIGNAL}},
};

inline constexpr size_t kFrameSetupSize = 4;

// The offset of the last `add x29, sp, #N` in `code`.
inline std::optional<size_t> FindLastFrameSetup(std::string_view code) {
  for (size_t end = code.size(); end >= kFrameSetupSize; --end) {
    uint32_t word = 0;
    std::memcpy(&word, &code[end - kFrameSetupSize], sizeof(word));
    if ((word & 0xffc003ff) == 0x910003fd) return end - kFrameSetupSize;
  }
  return std::nullopt;
}

}  // namespace cairn::arch

#endif  // CAIRN_ARCH_ARM64_CODE_PATTERNS_H_
