#include "userspace/elf/relocations.h"

#include <elf.h>

#include "userspace/base/byte_reader.h"
#include "userspace/elf/section_reader.h"

namespace cairn {

void ForEachRelocation(const ElfFile& file,
                       absl::FunctionRef<void(const Relocation&)> visit) {
  constexpr uint64_t kBytesPerRead = 8192 * sizeof(Elf64_Rela);
  uint64_t reads_left = 2048;
  for (const ElfSection& section : file.sections()) {
    if (section.type != SHT_RELA || (section.flags & SHF_ALLOC) == 0 ||
        !file.is_64_bit()) {
      continue;
    }
    SectionReader table(file, &section);
    for (uint64_t at = 0; at < table.size(); at += kBytesPerRead) {
      if (reads_left-- == 0) return;
      ByteReader reader(table.Read(at, kBytesPerRead));
      while (reader.remaining() >= sizeof(Elf64_Rela)) {
        const auto entry = reader.Read<Elf64_Rela>();
        visit({ElfAddress(entry.r_offset),
               static_cast<uint32_t>(ELF64_R_SYM(entry.r_info)),
               static_cast<uint64_t>(entry.r_addend)});
      }
      table.Forget();
    }
  }
}

std::string NameOfDynamicSymbol(const ElfFile& file, uint32_t symbol) {
  const ElfSection* dynsym = file.FindSection(".dynsym");
  if (dynsym == nullptr) return "";
  SectionReader symbols(file, dynsym);
  SectionReader names(file, file.LinkedSection(*dynsym));
  ByteReader entry(symbols.Read(symbol * sizeof(Elf64_Sym), 4));
  return std::string(names.CString(entry.U32()));
}

}  // namespace cairn
