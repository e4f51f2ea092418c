#include "userspace/elf/exported_symbol.h"

#include <libelf.h>

#include <cstring>
#include <string>

#include "userspace/base/byte_reader.h"

namespace cairn {
namespace {

// A linker makes chains of a few symbols.
constexpr uint32_t kLongestChain = 256;

struct GnuHashHead {
  uint32_t buckets;
  uint32_t first_symbol;
  uint32_t filter_words;
  uint32_t filter_shift;
};

template <typename T>
T ReadElement(const ElfFile& file, ElfAddress array, uint64_t index) {
  const std::string bytes =
      file.ReadLoaded(array + index * sizeof(T), sizeof(T));
  return ByteReader(bytes).Read<T>();
}

}  // namespace

std::optional<ExportedSymbol> FindExportedSymbol(const ElfFile& file,
                                                 const char* name) {
  const ElfSection* table = file.FindSection(".gnu.hash");
  const ElfSection* symbols = table ? file.LinkedSection(*table) : nullptr;
  const ElfSection* names = symbols ? file.LinkedSection(*symbols) : nullptr;
  if (names == nullptr || !file.is_64_bit()) return std::nullopt;
  const auto head = ReadElement<GnuHashHead>(file, table->address, 0);
  if (head.buckets == 0) return std::nullopt;
  const ElfAddress buckets =
      table->address + (sizeof(head) + uint64_t{8} * head.filter_words);
  const auto hash = static_cast<uint32_t>(elf_gnu_hash(name));
  const uint64_t first =
      ReadElement<uint32_t>(file, buckets, hash % head.buckets);
  if (first == 0 || first < head.first_symbol) return std::nullopt;

  const absl::string_view terminated(name, strlen(name) + 1);
  for (uint64_t i = first; i < first + kLongestChain; ++i) {
    // Each symbol's hash follows the buckets. Its low bit ends a chain.
    const auto link = ReadElement<uint32_t>(
        file, buckets, head.buckets + i - head.first_symbol);
    if ((link | 1) == (hash | 1)) {
      const auto symbol = ReadElement<Elf64_Sym>(file, symbols->address, i);
      if (symbol.st_shndx != SHN_UNDEF &&
          file.ReadLoaded(names->address + symbol.st_name, terminated.size()) ==
              terminated) {
        return ExportedSymbol{ElfAddress(symbol.st_value), symbol.st_size};
      }
    }
    if ((link & 1) != 0) break;
  }
  return std::nullopt;
}

}  // namespace cairn
