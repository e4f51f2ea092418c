#ifndef CAIRN_USERSPACE_ELF_DWARF_TYPES_TYPES_H_
#define CAIRN_USERSPACE_ELF_DWARF_TYPES_TYPES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "userspace/elf/dwarf_types/entries.h"
#include "userspace/elf/dwarf_types/libdw_handle.h"
#include "userspace/elf/dwarf_types/value_type.h"

namespace cairn {

// Turns one binary's DWARF types into ValueTypes, which say how an argument is
// laid out and printed. What it cannot read is opaque. Each type is read once
// and cached. A struct or class that one unit only declares is looked for by
// name in all units. Depth and size are counted while a type is read, so that
// corrupt DWARF cannot make it endless.
class DwarfTypes {
 public:
  // `machine` is the file's e_machine, which decides what long double is.
  DwarfTypes(const LibdwHandle& dwarf, uint16_t machine)
      : dwarf_(dwarf), machine_(machine) {}

  // The type of a parameter, member or function result. Never null.
  TypeRef TypeOf(Dwarf_Die entry);

 private:
  ValueType Read(Dwarf_Die type);
  ValueType ReadBase(Dwarf_Die type) const;
  ValueType ReadEnum(Dwarf_Die type);
  ValueType ReadArray(Dwarf_Die type);
  ValueType ReadRecord(Dwarf_Die type);
  std::optional<TypeMember> ReadMember(Dwarf_Die member);
  std::optional<Dwarf_Die> FindDefinition(Dwarf_Die declaration);
  void IndexRecords();

  struct Known {
    TypeRef type;
    uint64_t nodes = 1;  // With each member's type written out in full.
  };

  const LibdwHandle& dwarf_;
  uint16_t machine_;
  absl::flat_hash_map<const void*, Known> known_;
  // Records of all units, with the hashes of their qualified names. Reading
  // them is slow, so it waits until one is needed.
  absl::flat_hash_map<const void*, size_t> declared_;
  absl::flat_hash_map<size_t, Dwarf_Die> defined_;
  int depth_ = 0;
  uint64_t nodes_ = 0;  // Of the type that is being read.
};

// The type of `entry` as the source spells it, such as "const char *".
std::string SpellTypeOf(Dwarf_Die entry);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_DWARF_TYPES_TYPES_H_
