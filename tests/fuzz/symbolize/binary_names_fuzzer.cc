// Symbol tables, PLTs, MiniDebugInfo, DWARF and Go's pclntab. The input is the
// binary, its debug file, its dwz file and its split DWARF all at once.

#include <algorithm>

#include "tests/fuzz/memory_file.h"
#include "userspace/elf/file_fingerprint.h"
#include "userspace/symbolize/native/binary_namer.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  auto elf = cairn::ElfFile::Open(cairn::test::MemoryFile(data, size));
  if (!elf.ok()) return 0;
  const cairn::FoundFile file{*std::move(elf)};
  cairn::TakeFingerprint(*file.elf);
  cairn::HashUnwindTables(*file.elf);
  std::vector<cairn::FileOffset> offsets;
  std::vector<cairn::ElfAddress> addresses;
  for (uint64_t offset = 0; offset < size; offset += size / 512 + 1) {
    offsets.emplace_back(offset);
    if (auto address = ToElfAddress(file.elf->segments(), offsets.back())) {
      addresses.push_back(*address);
    }
  }
  std::ranges::sort(addresses);

  // Without a debug file, the namer opens no other.
  const auto ignore = [](const std::string&) {};
  cairn::DebugFinder finder({}, ignore, ignore);
  const auto kind =
      size % 2 == 0 ? cairn::ModuleKind::kFile : cairn::ModuleKind::kVdso;
  cairn::BinaryNamer({kind}, {.binary = file}, finder, ignore)
      .Name(offsets, [](size_t, const cairn::CodeNames&) {});

  cairn::dwarf::Reader(*file.elf, file.elf.get(),
                       [&](const std::string&, const std::string&,
                           auto accept) { accept(*file.elf); })
      .Describe(addresses,
                [](size_t, cairn::InlineChain chain) {
                  cairn::CodeNames().AddDwarf(std::move(chain));
                })
      .IgnoreError();

  if (const auto go = cairn::GoTable::Open(*file.elf); go.ok() && *go) {
    for (const cairn::ElfAddress address : addresses)
      (*go)->FunctionAt(address);
  }
  return 0;
}
