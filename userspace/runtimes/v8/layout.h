#ifndef CAIRN_USERSPACE_RUNTIMES_V8_LAYOUT_H_
#define CAIRN_USERSPACE_RUNTIMES_V8_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "cairn/vm.h"
#include "userspace/elf/elf_file.h"

namespace cairn::v8 {

// Where things are in one build of V8. Offsets count from an object's start.
struct Layout {
  struct Types {
    uint16_t shared_info, scope_info, script, bytecode, code, instructions;
    uint16_t byte_array, trusted_byte_array, fixed_array, trusted_fixed_array,
        protected_fixed_array;
  };

  cairn_v8 walked;  // What the walk needs.
  Types types;
  uint16_t name;  // In a SharedFunctionInfo: that, or its ScopeInfo.
  uint16_t bytecode_positions;
  // Instructions follow a header of this size. Before 11 that is the Code's
  // own.
  uint16_t instructions_start;
  uint16_t code_data, code_positions;  // In a Code.
  // The same: the size of its instructions. 0 if maglev.h does not apply.
  uint16_t maglev_size;
  // Indexes in an optimized Code's data.
  uint16_t literals, own_function, inlinings;
  // In a ScopeInfo. Where the variables begin late, positions come before them.
  uint16_t first_variable;
  // For each of three widths of operands, the size of each bytecode. It may be
  // empty.
  std::string bytecode_sizes;
};

// Nothing if the file is not V8 as Node builds it, with a symbol for each of
// many offsets. An error's message is as RuntimeBuild::refusal.
absl::StatusOr<std::optional<Layout>> ReadLayout(const ElfFile& file);

}  // namespace cairn::v8

#endif  // CAIRN_USERSPACE_RUNTIMES_V8_LAYOUT_H_
