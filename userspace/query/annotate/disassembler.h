#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_DISASSEMBLER_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_DISASSEMBLER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/strong_int.h"

namespace cairn {

struct Disassembled {
  ElfAddress address;
  uint32_t size = 0;
  std::string text;
  // Where a call or a jump leads, if the instruction says.
  std::optional<ElfAddress> target;
  // Or the place in memory that it takes its target from, such as a GOT slot.
  std::optional<ElfAddress> target_slot;
};

// The instructions of `code`, which lies at `start`, for an ELF machine: x86-64
// or arm64, whatever cairn runs on. They cover every byte, since one that
// Capstone does not know is given as data.
absl::StatusOr<std::vector<Disassembled>> Disassemble(uint16_t machine,
                                                      absl::string_view code,
                                                      ElfAddress start);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_DISASSEMBLER_H_
