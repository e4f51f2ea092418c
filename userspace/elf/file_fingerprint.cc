#include "userspace/elf/file_fingerprint.h"

#include <elf.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "userspace/base/byte_reader.h"
#include "userspace/base/file.h"
#include "userspace/elf/debug_links.h"
#include "userspace/elf/file_memo.h"

namespace cairn {
namespace {

constexpr uint64_t kSampledBlockBytes = 16 << 10;
constexpr uint64_t kSampledCodeBlocks = 8;
// This table is all that names a stripped Go program.
constexpr uint64_t kSampledGoTableBlocks = 256;
constexpr uint64_t kMostHashedExports = 4096;
constexpr uint64_t kMostHashedSymbols = 1 << 22;
constexpr size_t kMostHashedNameBytes = 1024;
constexpr int kMostSampledParts = 64;

uint64_t HashOfBytes(absl::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

// All the bytes if they fit in `blocks`, and otherwise that many blocks spread
// from the first byte to the last.
uint64_t HashOfSamples(const ElfFile& file, FileOffset offset, uint64_t size,
                       uint64_t blocks) {
  const uint64_t stride = size <= blocks * kSampledBlockBytes
                              ? kSampledBlockBytes
                              : (size - kSampledBlockBytes) / (blocks - 1);
  uint64_t hash = size;
  for (uint64_t i = 0; i < blocks && i * stride < size; ++i) {
    hash = HashOfBytes(ReadAt(file.fd()->get(), offset.value() + i * stride,
                              std::min(kSampledBlockBytes, size - i * stride)),
                       hash);
  }
  return hash;
}

struct FunctionsHash {
  uint64_t count = 0;
  uint64_t sum = 0;  // A sum, since strip puts symbols in another order.
};

// Where its name is in the string table, and its address.
using FunctionSymbol = std::pair<uint32_t, uint64_t>;

template <typename ElfSymbol>
std::vector<FunctionSymbol> ListFunctionSymbols(const ElfFile& file,
                                                const ElfSection& table,
                                                uint64_t most) {
  constexpr uint64_t kBlockBytes = 4096 * sizeof(ElfSymbol);
  const uint64_t size = std::min(table.size, most * sizeof(ElfSymbol));
  std::vector<FunctionSymbol> functions;
  for (uint64_t done = 0; done < size; done += kBlockBytes) {
    const std::string block =
        ReadAt(file.fd()->get(), table.offset.value() + done,
               std::min(kBlockBytes, size - done));
    if (block.empty()) break;
    for (ByteReader reader(block); reader.remaining() >= sizeof(ElfSymbol);) {
      const auto symbol = reader.Read<ElfSymbol>();
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
          symbol.st_shndx != SHN_UNDEF) {
        functions.emplace_back(symbol.st_name, symbol.st_value);
      }
    }
  }
  return functions;
}

// Of the first `most` symbols in the table of that type.
FunctionsHash HashOfFunctions(const ElfFile& file, uint32_t type,
                              uint64_t most) {
  const auto table =
      std::ranges::find(file.sections(), type, &ElfSection::type);
  if (table == file.sections().end()) return {};
  const ElfSection* names = file.LinkedSection(*table);
  if (names == nullptr) return {};
  std::vector<FunctionSymbol> functions =
      file.is_64_bit() ? ListFunctionSymbols<Elf64_Sym>(file, *table, most)
                       : ListFunctionSymbols<Elf32_Sym>(file, *table, most);

  // In the order of their names, a small window passes over those once.
  std::ranges::sort(functions);
  FunctionsHash hash{functions.size()};
  std::string window;
  uint64_t window_end = 0;
  uint64_t window_start = 0;
  for (const auto& [name, address] : functions) {
    if (name + kMostHashedNameBytes > window_end) {
      window = ReadAt(file.fd()->get(), names->offset.value() + name,
                      kSampledBlockBytes);
      window_start = name;
      window_end = name + kSampledBlockBytes;
    }
    const absl::string_view text =
        absl::ClippedSubstr(window, name - window_start, kMostHashedNameBytes);
    hash.sum += HashOfBytes(text.substr(0, text.find('\0')), address);
  }
  return hash;
}

bool HoldsCode(const ElfSection& section) {
  return (section.flags & SHF_EXECINSTR) != 0;
}

// Not of all sections, since patchelf moves those of the dynamic linker.
uint64_t HashOfLayout(const ElfFile& file) {
  uint64_t sum = 0;
  for (const ElfSection& section : file.sections()) {
    if (section.size != 0 &&
        (HoldsCode(section) || section.name == ".rodata" ||
         section.name == ".data" || section.name == ".bss")) {
      sum +=
          HashOfBytes(section.name,
                      HashOfBytes("", section.address.value()) + section.size);
    }
  }
  return sum;
}

// By section, since strip may rewrite the padding between them.
uint64_t HashOfCodeSections(const ElfFile& file) {
  uint64_t sum = HashOfFunctions(file, SHT_DYNSYM, kMostHashedExports).sum;
  int parts = 0;
  for (const ElfSection& section : file.sections()) {
    const bool is_go_table = section.name.ends_with(".gopclntab");
    if (section.size == 0 || (!HoldsCode(section) && !is_go_table)) continue;
    if (++parts > kMostSampledParts) break;
    sum +=
        HashOfSamples(file, section.offset, section.size,
                      is_go_table ? kSampledGoTableBlocks : kSampledCodeBlocks);
  }
  return sum;
}

uint64_t HashOfCodeSegments(const ElfFile& file) {
  uint64_t sum = 0;
  int parts = 0;
  for (const Segment& segment : file.segments()) {
    if (!segment.executable) continue;
    if (++parts > kMostSampledParts) break;
    sum +=
        HashOfSamples(file, segment.offset, segment.size, kSampledCodeBlocks);
  }
  return sum;
}

Fingerprint ReadFingerprint(const ElfFile& file) {
  const FunctionsHash functions =
      HashOfFunctions(file, SHT_SYMTAB, kMostHashedSymbols);
  Fingerprint print{.layout = HashOfLayout(file),
                    .symbol_count = functions.count,
                    .symbols = functions.sum};
  if (!HasCode(file)) return print;
  print.code =
      print.layout != 0 ? HashOfCodeSections(file) : HashOfCodeSegments(file);
  print.debug_link = ReadDebugLink(file).value_or(DebugLink()).checksum;
  return print;
}

}  // namespace

Fingerprint TakeFingerprint(const ElfFile& file) {
  static auto& memo = *new FileMemo<Fingerprint>;
  return memo.Get(file.fd()->get(), [&] { return ReadFingerprint(file); });
}

uint64_t HashUnwindTables(const ElfFile& file) {
  uint64_t sum = 0;
  for (const ElfSection* table :
       {file.FindSection(".eh_frame"), FindDwarfSection(file, "frame")}) {
    if (table == nullptr) continue;
    sum += HashOfSamples(file, table->offset, table->size, kSampledCodeBlocks);
  }
  return sum;
}

}  // namespace cairn
