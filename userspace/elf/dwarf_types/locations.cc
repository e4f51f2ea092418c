#include "userspace/elf/dwarf_types/locations.h"

#include <dwarf.h>

#include <algorithm>
#include <span>

#include "userspace/base/byte_writer.h"

namespace cairn {
namespace {

using Operations = std::span<const Dwarf_Op>;

struct LocationEntry {
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  Operations operations;

  // A single expression, not a list's entry.
  bool is_for_whole_function() const { return end == ~Dwarf_Addr{0}; }
};

struct LocatedRange {
  uint64_t offset;
  uint64_t size;
  Operations operations;
};

std::vector<LocationEntry> LocationEntries(Dwarf_Attribute* attribute) {
  std::vector<LocationEntry> entries;
  LocationEntry entry;
  Dwarf_Addr base = 0;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  ptrdiff_t next = 0;
  while ((next = dwarf_getlocations(attribute, next, &base, &entry.start,
                                    &entry.end, &operations, &count)) > 0) {
    entry.operations = {operations, count};
    entries.push_back(entry);
  }
  return entries;
}

// The parts of a value of `size` bytes that an expression gives a place.
std::vector<LocatedRange> SplitAtPieces(Operations operations, uint64_t size) {
  std::vector<LocatedRange> parts;
  uint64_t offset = 0;
  size_t first = 0;
  for (size_t i = 0; i < operations.size() && offset < size; ++i) {
    if (operations[i].atom == DW_OP_bit_piece) return parts;
    if (operations[i].atom != DW_OP_piece) continue;
    const uint64_t length = std::min(operations[i].number, size - offset);
    if (i > first) {
      parts.push_back({offset, length, operations.subspan(first, i - first)});
    }
    offset += length;
    first = i + 1;
  }
  if (first == 0 && !operations.empty()) return {{0, size, operations}};
  return parts;
}

std::optional<Piece> RegisterPiece(const Dwarf_Op& operation) {
  if (operation.atom >= DW_OP_reg0 && operation.atom <= DW_OP_reg31) {
    return Piece::InRegister(operation.atom - DW_OP_reg0, 0, 0);
  }
  if (operation.atom != DW_OP_regx) return std::nullopt;
  return Piece::InRegister(operation.number, 0, 0);
}

Piece ConstantPiece(uint64_t value) {
  ByteWriter bytes;
  bytes.U64(value);
  return {.source = Piece::Source::kConstant, .constant = bytes.bytes()};
}

Piece ConstantPiece(const Dwarf_Block& block) {
  return {.source = Piece::Source::kConstant,
          .constant = {block.data, block.data + block.length}};
}

std::optional<Piece> ConstantOf(Dwarf_Die described) {
  if (const auto number = die::Number(described, DW_AT_const_value)) {
    return ConstantPiece(*number);
  }
  Dwarf_Attribute attribute;
  Dwarf_Block block;
  if (dwarf_attr(&described, DW_AT_const_value, &attribute) == nullptr ||
      dwarf_formblock(&attribute, &block) != 0) {
    return std::nullopt;
  }
  return ConstantPiece(block);
}

bool FrameBaseIsCfa(Dwarf_Die function) {
  Dwarf_Attribute attribute;
  const std::vector<LocationEntry> entries =
      LocationEntries(dwarf_attr(&function, DW_AT_frame_base, &attribute));
  return !entries.empty() && entries[0].operations.size() == 1 &&
         entries[0].operations[0].atom == DW_OP_call_frame_cfa;
}

// Turns a parameter's DWARF location expression into a Placement: the
// registers, memory and constants that hold its value. It understands only the
// expressions that compilers use at a function's first instruction, and leaves
// out any piece that has another.
class EntryExpressions {
 public:
  EntryExpressions(Dwarf_Attribute* attribute, bool frame_base_is_cfa)
      : attribute_(attribute), frame_base_is_cfa_(frame_base_is_cfa) {}

  Placement Place(const LocationEntry& entry, uint64_t size) const {
    const Operations all = entry.operations;
    if (all.size() == 2 && all[1].atom == DW_OP_deref) {
      std::optional<Piece> address = StackPiece(all[0]);
      if (!address) return {};
      address->size = 8;
      return {.pieces = {*address}, .indirect = true};
    }
    Placement placement;
    for (const auto& [offset, length, operations] : SplitAtPieces(all, size)) {
      std::optional<Piece> piece;
      if (operations.size() == 1) {
        piece = PlacePiece(operations[0]);
      } else if (operations.size() == 2 &&
                 operations[1].atom == DW_OP_stack_value) {
        piece = ValuePiece(operations[0]);
      }
      if (!piece) continue;
      piece->offset = offset;
      piece->size = length;
      placement.pieces.push_back(*piece);
    }
    return placement;
  }

 private:
  // Below the CFA is the function's own frame, which is not filled in yet.
  std::optional<Piece> StackPiece(const Dwarf_Op& operation) const {
    const auto displacement = static_cast<int64_t>(operation.number);
    if (operation.atom != DW_OP_fbreg || !frame_base_is_cfa_ ||
        displacement < 0) {
      return std::nullopt;
    }
    return Piece::OnStack(displacement, 0);
  }

  std::optional<Piece> PlacePiece(const Dwarf_Op& operation) const {
    if (operation.atom >= DW_OP_breg0 && operation.atom <= DW_OP_breg31) {
      return Piece{.source = Piece::Source::kMemory,
                   .reg = static_cast<uint32_t>(operation.atom - DW_OP_breg0),
                   .displacement = static_cast<int64_t>(operation.number)};
    }
    if (Dwarf_Block block;
        operation.atom == DW_OP_implicit_value &&
        dwarf_getlocation_implicit_value(attribute_, &operation, &block) == 0) {
      return ConstantPiece(block);
    }
    if (operation.atom == DW_OP_fbreg) return StackPiece(operation);
    return RegisterPiece(operation);
  }

  std::optional<Piece> ValuePiece(const Dwarf_Op& operation) const {
    const uint8_t atom = operation.atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
      return ConstantPiece(atom - DW_OP_lit0);
    }
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
      return ConstantPiece(operation.number);
    }
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31 && operation.number == 0) {
      return Piece::InRegister(atom - DW_OP_breg0, 0, 0);
    }
    Dwarf_Attribute inner;
    if ((atom != DW_OP_entry_value && atom != DW_OP_GNU_entry_value) ||
        dwarf_getlocation_attr(attribute_, &operation, &inner) != 0) {
      return std::nullopt;
    }
    const std::vector<LocationEntry> entries = LocationEntries(&inner);
    if (entries.size() != 1 || entries[0].operations.size() != 1) {
      return std::nullopt;
    }
    return RegisterPiece(entries[0].operations[0]);
  }

  Dwarf_Attribute* attribute_;
  bool frame_base_is_cfa_;
};

}  // namespace

bool HasLocationList(Dwarf_Die parameter) {
  Dwarf_Attribute attribute;
  const std::vector<LocationEntry> entries =
      LocationEntries(dwarf_attr(&parameter, DW_AT_location, &attribute));
  return !entries.empty() && !entries[0].is_for_whole_function();
}

void ReadLocations(Dwarf_Die function, ElfAddress entry, Dwarf_Die described,
                   Parameter& parameter) {
  const uint64_t size = std::max<uint64_t>(parameter.type->size, 1);
  if (std::optional<Piece> constant = ConstantOf(described)) {
    constant->size = size;
    parameter.has_location = true;
    parameter.at_entry.pieces = {*constant};
    return;
  }
  Dwarf_Attribute attribute;
  const std::vector<LocationEntry> entries =
      LocationEntries(dwarf_attr(&described, DW_AT_location, &attribute));
  for (const LocationEntry& location : entries) {
    for (const LocatedRange& part : SplitAtPieces(location.operations, size)) {
      parameter.has_location = true;
      parameter.is_ever_in_one_place |= part.size == size;
    }
  }
  // GCC gives the value that was passed an empty range where the function
  // assigns to the parameter before its first instruction.
  const auto first = std::ranges::find_if(entries, [&](const auto& location) {
    return location.start == entry.value() ||
           (location.start < entry.value() && entry.value() < location.end);
  });
  if (first == entries.end()) return;
  parameter.has_location_list = !first->is_for_whole_function();
  parameter.at_entry = EntryExpressions(&attribute, FrameBaseIsCfa(function))
                           .Place(*first, size);
  // Clang gives no such empty range, so a constant that later changes may be
  // what the function assigned, not what was passed.
  if (entries.size() > 1 && !FrameBaseIsCfa(function)) {
    std::erase_if(parameter.at_entry.pieces, [](const Piece& piece) {
      return piece.source == Piece::Source::kConstant;
    });
  }
}

}  // namespace cairn
