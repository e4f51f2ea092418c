#include "userspace/elf/go/go_module.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/types/span.h"
#include "userspace/base/byte_reader.h"
#include "userspace/elf/relocations.h"

namespace cairn {
namespace {

constexpr uint32_t kGo118Magic = 0xfffffff0;
constexpr uint32_t kGo120Magic = 0xfffffff1;
constexpr uint64_t kMaxGoHeaderBytes = 256;
constexpr uint64_t kGoScanBlock = 1 << 16;
constexpr uint64_t kMaxGoScanBytes = 256 << 20;

// Places in moduledata, in words. A slice is a pointer, a length and a
// capacity.
enum GoModuleWord : size_t {
  kHeaderWord = 0,
  kFunctionNamesSlice = 1,
  kUnitFilesSlice = 4,
  kFileNamesSlice = 7,
  kValueTablesSlice = 10,
  kFunctionsSlice = 13,
  kFunctionIndexSlice = 16,
  kTextWord = 22,
  kTextEndWord = 23,
  kGo118TextSectionsSlice = 39,
  kGo120TextSectionsSlice = 41,
  kGoModuleWords = 64,
};

using Words = absl::Span<const uint64_t>;

uint64_t GoWordSize(const ElfFile& file) { return file.is_64_bit() ? 8 : 4; }

std::vector<uint64_t> ReadGoWords(const ElfFile& file, ElfAddress address,
                                  uint64_t size) {
  const std::string bytes = file.ReadLoaded(address, size);
  std::vector<uint64_t> words;
  for (ByteReader reader(bytes); !reader.empty();) {
    words.push_back(file.is_64_bit() ? reader.U64() : reader.U32());
  }
  return words;
}

bool IsFullSlice(Words words, size_t at) {
  return words[at] != 0 && words[at + 1] != 0 && words[at + 1] == words[at + 2];
}

// The fields around the function data move between versions, while the list of
// text sections that follows can be told by its shape.
void ReadLateGoFields(const ElfFile& file, Words words, GoModule& module) {
  const bool has_table_end = file.FindSection(".go.module") != nullptr;
  size_t slice = module.has_start_lines ? kGo120TextSectionsSlice
                                        : kGo118TextSectionsSlice;
  while (has_table_end && slice + 3 < kGoModuleWords &&
         !(IsFullSlice(words, slice) && words[slice + 1] < 1024)) {
    ++slice;
  }
  if (!IsFullSlice(words, slice)) return;
  module.function_data = ElfAddress(words[slice - (has_table_end ? 2 : 1)]);
  if (words[slice + 1] == 1) return;
  // An outside linker may have moved every text section but the first.
  const std::vector<uint64_t> first =
      ReadGoWords(file, ElfAddress(words[slice]), 2 * GoWordSize(file));
  module.text_size = first.size() == 2 ? first[1] : 0;
}

std::optional<GoModule> MatchGoModule(const ElfFile& file, Words words) {
  if (words[kFunctionNamesSlice] - words[kHeaderWord] - 1 > kMaxGoHeaderBytes ||
      !IsFullSlice(words, kFunctionNamesSlice) ||
      !IsFullSlice(words, kFunctionIndexSlice)) {
    return std::nullopt;
  }
  const std::string bytes = file.ReadLoaded(ElfAddress(words[kHeaderWord]), 12);
  ByteReader header(bytes);
  const uint32_t magic = header.U32();
  header.Skip(2);
  const uint8_t instruction_size = header.U8();
  const uint8_t word_size = header.U8();
  const uint32_t function_count = header.U32();
  if ((magic != kGo118Magic && magic != kGo120Magic) ||
      word_size != GoWordSize(file) ||
      function_count != words[kFunctionIndexSlice + 1] - 1) {
    return std::nullopt;
  }
  GoModule module{.has_start_lines = magic == kGo120Magic,
                  .instruction_size = instruction_size,
                  .text = ElfAddress(words[kTextWord]),
                  .text_size = words[kTextEndWord] - words[kTextWord],
                  .function_names = ElfAddress(words[kFunctionNamesSlice]),
                  .unit_files = ElfAddress(words[kUnitFilesSlice]),
                  .file_names = ElfAddress(words[kFileNamesSlice]),
                  .value_tables = ElfAddress(words[kValueTablesSlice]),
                  .functions = ElfAddress(words[kFunctionsSlice]),
                  .function_count = function_count};
  ReadLateGoFields(file, words, module);
  return module;
}

std::optional<GoModule> ScanForGoModule(
    const ElfFile& file, const ElfSection& section,
    const std::map<ElfAddress, uint64_t>& relocated) {
  const uint64_t word_size = GoWordSize(file);
  const uint64_t size = std::min(section.size, kMaxGoScanBytes);
  for (uint64_t done = 0; done < size; done += kGoScanBlock) {
    const ElfAddress start = section.address + done;
    std::vector<uint64_t> words = ReadGoWords(
        file, start,
        std::min(size - done, kGoScanBlock) + kGoModuleWords * word_size);
    if (words.empty()) break;
    for (auto entry = relocated.lower_bound(start);
         entry != relocated.end() &&
         (entry->first - start) / word_size < words.size();
         ++entry) {
      words[(entry->first - start) / word_size] = entry->second;
    }
    for (Words rest = words; rest.size() >= kGoModuleWords;
         rest.remove_prefix(1)) {
      if (auto module = MatchGoModule(file, rest)) return module;
    }
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::optional<GoModule>> FindGoModule(const ElfFile& file) {
  const ElfSection* section = file.FindSection(".go.module");
  if (section == nullptr) section = file.FindSection(".noptrdata");
  if (section == nullptr) return std::nullopt;
  if (auto module = ScanForGoModule(file, *section, {})) return module;
  // Some linkers leave a PIE's pointers zero until it is loaded.
  std::map<ElfAddress, uint64_t> relocated;
  ForEachRelocation(file, [&](const Relocation& relocation) {
    if (relocation.symbol == 0 &&
        relocation.place - section->address < section->size) {
      relocated[relocation.place] = relocation.addend;
    }
  });
  if (auto module = ScanForGoModule(file, *section, relocated)) return module;
  return absl::DataLossError("Go's pclntab is damaged or older than Go 1.18");
}

}  // namespace cairn
