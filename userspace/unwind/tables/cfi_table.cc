#include "userspace/unwind/tables/cfi_table.h"

#include <dwarf.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "userspace/base/byte_reader.h"
#include "userspace/elf/debug_links.h"
#include "userspace/elf/section_reader.h"

namespace cairn {
namespace {

constexpr uint64_t kEntriesPerIndexPage = 128;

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
  const auto read_index = [&file, base, frames](uint64_t first,
                                                uint64_t count) {
    const std::string pairs = file.ReadLoaded(
        base + kHeadSize + first * kEntrySize, count * kEntrySize);
    ByteReader reader(pairs);
    std::vector<IndexEntry> entries(count);
    for (IndexEntry& entry : entries) {
      entry = {base + reader.Read<int32_t>(),
               base + reader.Read<int32_t>() - frames};
    }
    return entries;
  };
  return CfiTable(CfiReader(LoadedSection(file, frames, file.file_size())),
                  size, read_index);
}

std::optional<CfiTable> CfiTable::OfDebugFrame(const ElfFile& file) {
  const ElfSection* section = FindDwarfSection(file, "frame");
  if (section == nullptr) return std::nullopt;
  return Scan({[reader = std::make_shared<SectionReader>(file, section)](
                   uint64_t offset, size_t size) {
                 return std::string(reader->Read(offset, size));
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
                  [index = std::move(index)](uint64_t first, uint64_t count) {
                    return std::vector(&index[first], &index[first] + count);
                  });
}

ElfAddress CfiTable::StartOfPage(uint64_t page) {
  const auto [known, is_new] = page_starts_.try_emplace(page);
  if (is_new)
    known->second = read_index_(page * kEntriesPerIndexPage, 1)[0].start;
  return known->second;
}

CfiTable::Lookup CfiTable::Find(ElfAddress address) {
  // Where most code has no tables, lookups keep landing in the same uncovered
  // range, so the last one is cached.
  if (last_gap_ && address >= last_gap_->gap_start &&
      address < last_gap_->gap_end) {
    return *last_gap_;
  }
  Lookup lookup;
  if (size_ == 0) return lookup;
  uint64_t page = 0;
  for (uint64_t end = (size_ - 1) / kEntriesPerIndexPage + 1; end - page > 1;) {
    const uint64_t middle = page + (end - page) / 2;
    if (StartOfPage(middle) <= address) {
      page = middle;
    } else {
      lookup.gap_end = StartOfPage(end = middle);
    }
  }
  const uint64_t first = page * kEntriesPerIndexPage;
  std::optional<IndexEntry> before;
  for (const IndexEntry& entry :
       read_index_(first, std::min(kEntriesPerIndexPage, size_ - first))) {
    if (entry.start > address) {
      lookup.gap_end = entry.start;
      break;
    }
    before = entry;
  }
  if (!before) return lookup;
  uint64_t next = 0;
  std::optional<Fde> fde = reader_.ReadFde(before->offset, next);
  lookup.is_damaged = !fde || fde->start != before->start;
  lookup.gap_start = lookup.is_damaged ? before->start : fde->end;
  if (address < lookup.gap_start) {
    lookup.fde = std::move(fde);
  } else {
    last_gap_ = lookup;
  }
  return lookup;
}

}  // namespace cairn
