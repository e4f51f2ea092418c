// The input is an ELF file, whose rules are asked for across its code.

#include <cstdlib>

#include "tests/fuzz/memory_file.h"
#include "userspace/unwind/tables/module_rules.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const cairn::SharedFd file = cairn::test::MemoryFile(data, size);
  const auto rules = cairn::ModuleRules::Open(file);
  if (rules == nullptr) return 0;
  const auto elf = cairn::ElfFile::Open(file);
  for (const cairn::Segment& segment :
       absl::MakeConstSpan((*elf)->segments()).subspan(0, 8)) {
    for (uint64_t part = 0; segment.executable && part < 16; ++part) {
      if (rules->RowsAt(segment.address + segment.size / 16 * part).empty())
        abort();
    }
  }
  return 0;
}
