#ifndef CAIRN_USERSPACE_ELF_DWARF_NAMES_UNIT_H_
#define CAIRN_USERSPACE_ELF_DWARF_NAMES_UNIT_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "userspace/elf/dwarf_names/abbreviations.h"
#include "userspace/elf/dwarf_names/file.h"
#include "userspace/elf/dwarf_names/line_table.h"

namespace cairn::dwarf {

// Where an entry is: `offset` counts from the start of its file's section.
struct EntryPlace {
  Unit* unit = nullptr;
  uint64_t offset = 0;
};

// One compilation unit in .debug_info. Many values in its entries are only
// offsets or indexes into other sections. This keeps what it takes to turn them
// into strings, address ranges and other entries: the unit's header, its
// abbreviations, its top entry and, once it is needed, its line table.
//
// With split DWARF the binary has only a stub, the "skeleton", and the entries
// are in a "split unit" in a .dwo or .dwp file. A split unit gets its addresses
// and lines through its skeleton.
class Unit {
 public:
  // Where its share of each section starts. Only a package has several.
  struct Offsets {
    uint64_t info = 0;
    uint64_t abbrev = 0;
    uint64_t str_offsets = 0;
    uint64_t rnglists = 0;
  };
  using RangeVisitor = absl::FunctionRef<void(uint64_t begin, uint64_t end)>;

  // Reads the header and the top entry. Null if they are damaged.
  static std::unique_ptr<Unit> Read(File& file, Offsets offsets,
                                    Unit* skeleton);

  File& file() const { return file_; }
  Encoding encoding() const { return encoding_; }
  const Abbreviations& abbreviations() const { return *abbreviations_; }
  const Entry& top() const { return top_; }
  uint64_t first_entry() const { return first_entry_; }
  uint64_t end() const { return end_; }
  uint64_t dwo_id() const { return dwo_id_; }

  bool ReadEntry(uint64_t offset, Entry& entry);

  // These give an empty result for a null value, and for damage.
  absl::string_view Text(const Value* value);
  EntryPlace Target(const Value* reference);

  // The code of an entry, without what the linker dropped.
  void ForEachRange(const Entry& entry, RangeVisitor visit);

  // Read on first use. A split unit uses its skeleton's table.
  LineTable& lines();

 private:
  Unit(File& file, Unit* skeleton) : file_(file), skeleton_(skeleton) {}

  bool ReadHeader(Offsets offsets);
  uint64_t OffsetAt(File::Section section, uint64_t base, uint64_t index);
  uint64_t IndexedAddress(uint64_t index);
  uint64_t Address(const Value& value);
  void ReadRangesV4(uint64_t offset, RangeVisitor visit);
  void ReadRangesV5(uint64_t offset, RangeVisitor visit);

  File& file_;
  Unit* skeleton_;
  Encoding encoding_;
  uint64_t start_ = 0;
  uint64_t first_entry_ = 0;
  uint64_t end_ = 0;
  uint64_t dwo_id_ = 0;
  uint64_t base_address_ = 0;
  uint64_t str_offsets_base_ = 0;
  uint64_t rnglists_base_ = 0;
  std::shared_ptr<const Abbreviations> abbreviations_;
  Entry top_;
  std::optional<LineTable> lines_;
};

}  // namespace cairn::dwarf

#endif  // CAIRN_USERSPACE_ELF_DWARF_NAMES_UNIT_H_
