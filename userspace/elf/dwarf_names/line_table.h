#ifndef CAIRN_USERSPACE_ELF_DWARF_NAMES_LINE_TABLE_H_
#define CAIRN_USERSPACE_ELF_DWARF_NAMES_LINE_TABLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "userspace/elf/dwarf_names/forms.h"

namespace cairn::dwarf {

class Unit;

struct LineRow {
  uint64_t file = 1;
  uint32_t line = 1;
  uint32_t discriminator = 0;

  bool operator==(const LineRow&) const = default;
};

// Maps addresses to source lines, for one compilation unit. DWARF stores that
// table as a bytecode program in .debug_line. This keeps the program's header,
// with its file and directory names. No rows are kept: the program runs once
// for all the addresses that are wanted.
class LineTable {
 public:
  // Empty if the unit has none, or a damaged one.
  explicit LineTable(Unit& unit);

  // "" if there is no such file.
  std::string PathOf(uint64_t file) const;
  // `addresses` ascend.
  std::vector<std::optional<LineRow>> RowsAt(
      absl::Span<const uint64_t> addresses) const;

 private:
  struct Name {
    Value text;
    uint64_t directory = 0;
  };
  struct Machine;

  bool ReadHeader(uint64_t offset);
  void ReadNamesV4(ByteReader& reader);
  std::vector<Name> ReadNamesV5(ByteReader& reader) const;
  void RunStandard(uint8_t opcode, ByteReader& reader, Machine& machine) const;
  void RunExtended(ByteReader& reader, Machine& machine) const;

  Unit& unit_;
  Encoding encoding_;
  uint64_t program_begin_ = 0;
  uint64_t program_end_ = 0;
  uint8_t instruction_size_ = 1;
  int8_t line_base_ = 0;
  uint8_t line_range_ = 1;
  uint8_t opcode_base_ = 1;
  absl::string_view operand_counts_;
  std::vector<Name> directories_;
  std::vector<Name> files_;
};

}  // namespace cairn::dwarf

#endif  // CAIRN_USERSPACE_ELF_DWARF_NAMES_LINE_TABLE_H_
