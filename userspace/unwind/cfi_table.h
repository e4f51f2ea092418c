#ifndef CAIRN_USERSPACE_UNWIND_CFI_TABLE_H_
#define CAIRN_USERSPACE_UNWIND_CFI_TABLE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "userspace/elf/elf_file.h"
#include "userspace/unwind/cfi_entry.h"

namespace cairn {

// Finds a function's call frame information. With .eh_frame_hdr it reads a few
// bytes per lookup and holds nothing, so the size of a binary does not matter.
class CfiTable {
 public:
  // Nothing if `file`, which must outlive the table, has no such section.
  static std::optional<CfiTable> OfEhFrame(const ElfFile& file);
  static std::optional<CfiTable> OfDebugFrame(const ElfFile& file);
  // Reads all of the section once, to index it.
  static CfiTable Scan(CfiSection section);

  struct Lookup {
    std::optional<Fde> fde;
    bool is_damaged = false;
    // Without an FDE: the range about the address that none covers.
    ElfAddress gap_start;
    ElfAddress gap_end{UINT64_MAX};
  };
  Lookup Find(ElfAddress address);

 private:
  struct IndexEntry {
    ElfAddress start;
    uint64_t offset;
  };

  CfiTable(CfiReader reader, uint64_t size,
           std::function<IndexEntry(uint64_t)> entry)
      : reader_(std::move(reader)), size_(size), entry_(std::move(entry)) {}
  static std::optional<CfiTable> OfHeader(const ElfFile& file);

  CfiReader reader_;
  uint64_t size_;
  std::function<IndexEntry(uint64_t)> entry_;  // In address order.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_CFI_TABLE_H_
