#include "userspace/unwind/cfi_table.h"

#include <dwarf.h>

#include <algorithm>
#include <vector>

#include "userspace/base/byte_reader.h"

namespace cairn {
namespace {

CfiSection LoadedSection(const ElfFile& file, ElfAddress address,
                         uint64_t size) {
  return {[&file, address, size](uint64_t offset, size_t wanted) {
            return offset >= size
                       ? std::string()
                       : file.ReadLoaded(address + offset,
                                         std::min(wanted, size - offset));
          },
          address};
}

}  // namespace

std::optional<CfiTable> CfiTable::OfEhFrame(const ElfFile& file) {
  if (std::optional<CfiTable> table = OfHeader(file)) return table;
  const ElfSection* section = file.FindSection(".eh_frame");
  if (section == nullptr) return std::nullopt;
  return Scan(LoadedSection(file, section->address, section->size));
}

// Takes the one form of header that linkers write.
std::optional<CfiTable> CfiTable::OfHeader(const ElfFile& file) {
  constexpr size_t kHeadSize = 12;
  constexpr size_t kEntrySize = 8;
  if (!file.eh_frame_hdr()) return std::nullopt;
  const ElfAddress base = file.eh_frame_hdr()->address;
  const std::string bytes = file.ReadLoaded(base, kHeadSize);
  ByteReader head(bytes);
  if (head.U8() != 1 || head.U8() != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
      head.U8() != DW_EH_PE_udata4 ||
      head.U8() != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
    return std::nullopt;
  }
  const ElfAddress frames = base + 4 + head.Read<int32_t>();
  const uint64_t size = head.U32();
  if (!head.ok() || kHeadSize + size * kEntrySize > file.eh_frame_hdr()->size) {
    return std::nullopt;
  }
  return CfiTable(CfiReader(LoadedSection(file, frames, file.file_size())),
                  size, [&file, base, frames](uint64_t index) {
                    const std::string pair = file.ReadLoaded(
                        base + kHeadSize + index * kEntrySize, kEntrySize);
                    ByteReader entry(pair);
                    return IndexEntry{base + entry.Read<int32_t>(),
                                      base + entry.Read<int32_t>() - frames};
                  });
}

std::optional<CfiTable> CfiTable::OfDebugFrame(const ElfFile& file) {
  const ElfSection* section = file.FindSection(".debug_frame");
  if (section == nullptr) return std::nullopt;
  const absl::string_view bytes = file.SectionData(*section);
  return Scan({[bytes](uint64_t offset, size_t size) {
                 return std::string(
                     bytes.substr(std::min(offset, bytes.size()), size));
               },
               ElfAddress(), /*is_eh_frame=*/false});
}

CfiTable CfiTable::Scan(CfiSection section) {
  CfiReader reader(std::move(section));
  std::vector<IndexEntry> index;
  uint64_t next = 0;
  do {
    const uint64_t offset = next;
    const std::optional<Fde> fde = reader.ReadFde(offset, next);
    // The linker leaves a dropped function's entry at address 0.
    if (fde && fde->start != ElfAddress(0) && fde->start != fde->end) {
      index.push_back({fde->start, offset});
    }
  } while (next != 0);
  std::ranges::sort(index, {}, &IndexEntry::start);
  const uint64_t size = index.size();
  return CfiTable(std::move(reader), size,
                  [index = std::move(index)](uint64_t i) { return index[i]; });
}

CfiTable::Lookup CfiTable::Find(ElfAddress address) {
  Lookup lookup;
  std::optional<IndexEntry> before;
  for (uint64_t low = 0, high = size_; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    const IndexEntry entry = entry_(middle);
    if (entry.start <= address) {
      before = entry;
      low = middle + 1;
    } else {
      lookup.gap_end = entry.start;
      high = middle;
    }
  }
  if (!before) return lookup;
  uint64_t next = 0;
  std::optional<Fde> fde = reader_.ReadFde(before->offset, next);
  lookup.is_damaged = !fde || fde->start != before->start;
  lookup.gap_start = lookup.is_damaged ? before->start : fde->end;
  if (address < lookup.gap_start) lookup.fde = std::move(fde);
  return lookup;
}

}  // namespace cairn
