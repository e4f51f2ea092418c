#ifndef CAIRN_USERSPACE_ELF_DWARF_TYPES_VALUE_TYPE_H_
#define CAIRN_USERSPACE_ELF_DWARF_TYPES_VALUE_TYPE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace cairn {

struct ValueType;
using TypeRef = std::shared_ptr<const ValueType>;

struct TypeMember {
  std::string name;  // Empty for an anonymous struct or union.
  TypeRef type;
  uint64_t bit_offset = 0;
  uint32_t bit_size = 0;  // 0 unless it is a bit-field.
  bool is_base_class = false;

  uint64_t offset() const { return bit_offset / 8; }
};

struct Enumerator {
  std::string name;
  uint64_t value = 0;  // Cut to the size of the type.
};

enum class FloatFormat { kIeee, kX87, kBrain };

// A type without its typedefs and qualifiers: what it takes to find a value and
// to print it. No type holds itself, since pointers are not followed.
struct ValueType {
  enum class Kind {
    kOpaque,  // Only declared, or of a kind that we do not know.
    kBool,
    kInteger,  // An enum too.
    kCharacter,
    kFloat,
    kPointer,
    kString,  // A pointer to plain char.
    kRecord,  // A struct, class, union or complex number.
    kArray,
    kVector,
  };

  Kind kind = Kind::kOpaque;
  uint64_t size = 0;
  uint64_t alignment = 1;
  // The same without an alignment asked for on the whole record.
  uint64_t natural_alignment = 1;
  bool is_signed = false;
  bool is_plain_char = false;
  bool is_raw_register = false;
  bool is_complex = false;
  // A C++ class that cannot be copied bit by bit, so calls pass its address.
  bool passed_by_reference = false;
  // Whether some part is opaque, so that there is no telling how it is passed.
  bool has_opaque_part = false;
  FloatFormat float_format = FloatFormat::kIeee;
  std::vector<Enumerator> enumerators;
  std::vector<TypeMember> members;
  TypeRef element;
  uint64_t element_count = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_DWARF_TYPES_VALUE_TYPE_H_
