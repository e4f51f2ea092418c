#ifndef CAIRN_ARCH_KNOWN_CODE_H_
#define CAIRN_ARCH_KNOWN_CODE_H_

#include <cstddef>
#include <string_view>

#include "cairn/rule.h"

namespace cairn::arch {

// Code without unwind information that is recognized by its bytes.
struct KnownCode {
  std::string_view bytes;
  size_t covers_before;  // Bytes ahead of it that the rule holds for too.
  cairn_rule rule;
  size_t covers_after = 0;
};

}  // namespace cairn::arch

#endif  // CAIRN_ARCH_KNOWN_CODE_H_
