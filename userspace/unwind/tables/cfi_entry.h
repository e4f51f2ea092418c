#ifndef CAIRN_USERSPACE_UNWIND_TABLES_CFI_ENTRY_H_
#define CAIRN_USERSPACE_UNWIND_TABLES_CFI_ENTRY_H_

// The entries of DWARF call frame information, in .eh_frame or .debug_frame.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "userspace/base/byte_reader.h"
#include "userspace/base/strong_int.h"

namespace cairn {

struct CfiSection {
  // Up to `size` bytes from `offset` in the section.
  std::function<std::string(uint64_t offset, size_t size)> read;
  ElfAddress address;
  bool is_eh_frame = true;
};

// What a group of functions shares.
struct Cie {
  uint64_t code_alignment = 1;
  int64_t data_alignment = 1;
  uint64_t return_register = 0;
  uint8_t pointer_encoding = 0;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  std::string instructions;
};

// One function.
struct Fde {
  ElfAddress start;
  ElfAddress end;
  Cie cie;
  std::string instructions;
  ElfAddress instructions_address;
};

// Reads an address in a CIE's `encoding`. `origin` is the address of the
// reader's first byte.
ElfAddress ReadCodeAddress(ByteReader& reader, uint8_t encoding,
                           ElfAddress origin);

// Parses the entries of an untrusted .eh_frame or .debug_frame, one at a time.
// An FDE describes one function, and refers to a CIE for what it shares with
// others. The last CIE is cached, since neighbouring FDEs mostly use the same
// one.
class CfiReader {
 public:
  explicit CfiReader(CfiSection section) : section_(std::move(section)) {}

  // Nothing if the entry at `offset` is a CIE, or is damaged. Sets `next` to
  // the following entry's offset, or to 0 if there is none.
  std::optional<Fde> ReadFde(uint64_t offset, uint64_t& next);

 private:
  CfiSection section_;
  std::optional<uint64_t> last_cie_offset_;
  std::optional<Cie> last_cie_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TABLES_CFI_ENTRY_H_
