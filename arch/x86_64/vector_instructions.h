#ifndef CAIRN_ARCH_X86_64_VECTOR_INSTRUCTIONS_H_
#define CAIRN_ARCH_X86_64_VECTOR_INSTRUCTIONS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace cairn::arch {

// The size of the x86-64 instruction at the start of `code`, if it has a VEX or
// EVEX prefix. Capstone 4 lacks many AVX-512 and later instructions, which is
// what tuned assembly is made of. All with such a prefix have one layout, and
// none of them jumps.
inline std::optional<uint8_t> VectorInstructionSize(absl::string_view code) {
  const auto byte = [&](size_t at) -> uint8_t {
    return at < code.size() ? code[at] : 0;
  };
  const uint8_t prefix = byte(0);
  if (prefix != 0xc5 && prefix != 0xc4 && prefix != 0x62) return std::nullopt;
  size_t size = prefix == 0xc5 ? 2 : prefix == 0xc4 ? 3 : 4;
  const int map = prefix == 0xc5 ? 1 : byte(1) & 7;
  const uint8_t opcode = byte(size++);
  const uint8_t modrm = byte(size++);
  const int mode = modrm >> 6;
  const int base = mode != 3 && (modrm & 7) == 4 ? byte(size++) & 7 : modrm & 7;
  size += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  size += map == 3 || (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
                                    (opcode >= 0xc4 && opcode <= 0xc6)));
  if (size > code.size()) return std::nullopt;
  return size;
}

}  // namespace cairn::arch

#endif  // CAIRN_ARCH_X86_64_VECTOR_INSTRUCTIONS_H_
