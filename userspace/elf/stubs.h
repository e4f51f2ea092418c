#ifndef CAIRN_USERSPACE_ELF_STUBS_H_
#define CAIRN_USERSPACE_ELF_STUBS_H_

// Names for code that no symbol covers but that is known by where it leads.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "userspace/elf/elf_file.h"
#include "userspace/elf/symbol_table.h"

namespace cairn {

struct Stub {
  ElfAddress start;
  uint64_t size = 0;
  std::string name;
};

// Where each function with unwind information starts, in order.
std::vector<ElfAddress> UnwindTableStarts(const ElfFile& file);

bool IsInPlt(const ElfFile& file, ElfAddress address);

// "name@plt" for each entry, in address order, on x86-64 and arm64. An entry is
// matched by the slot that it jumps through, so any linker's layout will do.
// `symbol_at` names the resolvers of the file's own IFUNCs.
std::vector<Stub> ReadPltStubs(
    const ElfFile& file, absl::FunctionRef<std::string(ElfAddress)> symbol_at);

// A landing pad and a jump.
inline constexpr uint64_t kLongestLoneJump = 9;
// Where a function leads that is nothing but a jump, on x86-64 and arm64.
std::optional<ElfAddress> LoneJumpTarget(const ElfFile& file,
                                         const Symbol& function);

// A vDSO function can be a mere jump to a body that has no symbol. Each such
// body, under the function's name, in address order. Only for x86-64.
std::vector<Stub> ReadVdsoBodies(const ElfFile& file);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_STUBS_H_
