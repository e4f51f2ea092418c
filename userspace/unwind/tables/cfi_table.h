#ifndef CAIRN_USERSPACE_UNWIND_TABLES_CFI_TABLE_H_
#define CAIRN_USERSPACE_UNWIND_TABLES_CFI_TABLE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/elf/elf_file.h"
#include "userspace/unwind/tables/cfi_entry.h"

namespace cairn {

// One unwind table, .eh_frame or .debug_frame. It finds the entry (FDE) for the
// function at an address, by binary search in a sorted index. With
// .eh_frame_hdr that index stays in the file: a lookup reads one page of it,
// and only the first address of each page searched is cached, so this holds
// little however large the binary. Otherwise the section is scanned once, for
// an index in memory.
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

  // Gives up to `count` entries of the index, which is in address order.
  using IndexReader =
      std::function<std::vector<IndexEntry>(uint64_t first, uint64_t count)>;

  CfiTable(CfiReader reader, uint64_t size, IndexReader read_index)
      : reader_(std::move(reader)),
        size_(size),
        read_index_(std::move(read_index)) {}
  ElfAddress StartOfPage(uint64_t page);
  static std::optional<CfiTable> OfHeader(const ElfFile& file);

  CfiReader reader_;
  uint64_t size_;
  IndexReader read_index_;
  absl::flat_hash_map<uint64_t, ElfAddress> page_starts_;
  std::optional<Lookup> last_gap_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TABLES_CFI_TABLE_H_
