#ifndef CAIRN_USERSPACE_SYMBOLIZE_NATIVE_LOOKALIKES_H_
#define CAIRN_USERSPACE_SYMBOLIZE_NATIVE_LOOKALIKES_H_

#include <cstdint>
#include <vector>

#include "userspace/elf/elf_file.h"
#include "userspace/elf/symbol_table.h"

namespace cairn {

// When GCC folds an exported function into another that has identical code, it
// sends the file's own calls to the other one. At the first one's address it
// leaves a jump there, or a copy of the code. This finds functions that look
// like such remains. Plain wrappers and templates do too, so DWARF must decide:
// it describes no code for remains.
//
// The constructor indexes every function that is only a jump, by its target.
// Copies are looked for on demand, among nearby functions of the same size.
class Lookalikes {
 public:
  // Both outlive this.
  Lookalikes(const ElfFile& binary, SymbolTable& table);

  std::vector<Symbol> Of(const Symbol& function);

  uint64_t resident_bytes() const { return jumps_.size() * sizeof(Jump); }

 private:
  struct Jump {
    auto operator<=>(const Jump&) const = default;

    ElfAddress target;
    ElfAddress start;
  };

  const ElfFile& binary_;
  SymbolTable& table_;
  std::vector<Jump> jumps_;  // Ascending.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_NATIVE_LOOKALIKES_H_
