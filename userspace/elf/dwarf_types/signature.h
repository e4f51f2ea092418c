#ifndef CAIRN_USERSPACE_ELF_DWARF_TYPES_SIGNATURE_H_
#define CAIRN_USERSPACE_ELF_DWARF_TYPES_SIGNATURE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "userspace/elf/dwarf_types/value_type.h"

namespace cairn {

// Where some bytes of a value are at a function's first instruction.
struct Piece {
  enum class Source {
    kRegister,  // The low bytes of `reg`.
    kStack,     // At `displacement` from the caller's stack pointer (the CFA).
    kMemory,    // At `displacement` from the address in `reg`.
    kConstant,
  };

  Source source = Source::kRegister;
  uint64_t offset = 0;  // In the value.
  uint64_t size = 0;
  uint32_t reg = 0;  // As DWARF numbers them.
  int64_t displacement = 0;
  std::string constant;

  static Piece InRegister(uint32_t reg, uint64_t offset, uint64_t size) {
    return {.offset = offset, .size = size, .reg = reg};
  }
  static Piece OnStack(int64_t displacement, uint64_t size) {
    return {
        .source = Source::kStack, .size = size, .displacement = displacement};
  }
  bool operator==(const Piece&) const = default;
};

// Bytes that no piece covers are padding, or not known.
struct Placement {
  std::vector<Piece> pieces;
  // If so, the one piece is the value's address.
  bool indirect = false;

  bool operator==(const Placement&) const = default;
};

struct Parameter {
  std::string name;       // Not empty, and unique in its function.
  std::string type_name;  // As the source spells it.
  TypeRef type;
  TypeRef referent;  // Of a C++ reference, whose `type` is a pointer.
  // What DWARF says of the first instruction.
  Placement at_entry;
  // If not, DWARF gives one place for the whole function, which may be where
  // the prologue puts the value.
  bool has_location_list = false;
  // What DWARF says of the rest of the function.
  bool has_location = false;
  bool is_ever_in_one_place = false;
};

// One compiled copy of a function, as DWARF describes it.
struct Signature {
  std::vector<Parameter> parameters;
  TypeRef result;  // Null for void.
  bool is_variadic = false;
  // False for another language than C or C++, or a convention of its own.
  bool claims_c_convention = true;
  bool is_optimized = false;
  int clang_version = 0;  // 0 for another compiler.
  // What other code in its translation unit does with it.
  bool is_called_in_unit = false;
  bool is_inlined_in_unit = false;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_DWARF_TYPES_SIGNATURE_H_
