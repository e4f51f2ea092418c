#include "userspace/elf/dwarf_types/types.h"

#include <dwarf.h>
#include <elf.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/elf/dwarf_types/classes.h"

namespace cairn {
namespace {

using TypeKind = ValueType::Kind;

// These bound the work of all that recurses over a type.
constexpr uint64_t kMaxTypeNodes = 100'000;
constexpr uint64_t kMaxTypeSize = uint64_t{1} << 31;

TypeRef ShareType(ValueType type) {
  type.has_opaque_part |= type.kind == TypeKind::kOpaque;
  return std::make_shared<const ValueType>(std::move(type));
}

ValueType ScalarType(TypeKind kind, uint64_t size, bool is_signed = false) {
  if (size > 16 || !std::has_single_bit(size)) return {};
  return {.kind = kind,
          .size = size,
          .alignment = size,
          .natural_alignment = size,
          .is_signed = is_signed};
}

ValueType PairType(const char* first, const char* second, ValueType half) {
  if (half.kind == TypeKind::kOpaque) return {};
  const TypeRef part = ShareType(std::move(half));
  return {.kind = TypeKind::kRecord,
          .size = 2 * part->size,
          .alignment = part->alignment,
          .natural_alignment = part->alignment,
          .members = {{first, part, 0}, {second, part, 8 * part->size}}};
}

ValueType ArrayType(TypeRef element, uint64_t count) {
  if (count > kMaxTypeSize || count * element->size > kMaxTypeSize) return {};
  return {.kind = TypeKind::kArray,
          .size = count * element->size,
          .alignment = element->alignment,
          .natural_alignment = element->alignment,
          .passed_by_reference = element->passed_by_reference,
          .has_opaque_part = element->has_opaque_part,
          .element = std::move(element),
          .element_count = count};
}

bool PointsToText(Dwarf_Die pointer) {
  const std::optional<Dwarf_Die> target = die::BareTypeOf(pointer);
  return target && die::Tag(*target) == DW_TAG_base_type &&
         die::Name(*target) == "char" &&
         die::Number(*target, DW_AT_byte_size) == 1;
}

bool PointsToFunction(Dwarf_Die pointer) {
  const std::optional<Dwarf_Die> target = die::TypeOf(pointer);
  return target && die::Tag(*target) == DW_TAG_subroutine_type;
}

uint64_t AskedAlignment(Dwarf_Die entry) {
  const uint64_t asked = die::Number(entry, DW_AT_alignment).value_or(1);
  return std::has_single_bit(asked) && asked <= kMaxTypeSize ? asked : 1;
}

// DWARF does not say that a record is packed, but its layout mostly shows it.
uint64_t PackedAlignment(const ValueType& record, uint64_t alignment) {
  const auto is_misplaced = [&](const TypeMember& member) {
    return member.bit_size == 0 &&
           member.offset() % std::min(member.type->alignment, alignment) != 0;
  };
  while (record.size % alignment != 0 ||
         std::ranges::any_of(record.members, is_misplaced)) {
    alignment /= 2;
  }
  return alignment;
}

std::string SpellType(Dwarf_Die user, int depth) {
  const std::optional<Dwarf_Die> type = die::TypeOf(user);
  if (!type) return "void";
  if (depth > die::kMaxDepth) return "?";
  const auto suffixed = [&](absl::string_view suffix) {
    const std::string inner = SpellType(*type, depth + 1);
    return absl::StrCat(inner, inner.ends_with('*') ? "" : " ", suffix);
  };
  if (!die::Name(*type).empty()) return std::string(die::Name(*type));
  switch (die::Tag(*type)) {
    case DW_TAG_pointer_type:
      return PointsToFunction(*type) ? SpellType(*type, depth + 1)
                                     : suffixed("*");
    case DW_TAG_reference_type:
      return suffixed("&");
    case DW_TAG_rvalue_reference_type:
      return suffixed("&&");
    case DW_TAG_array_type:
      return suffixed("[]");
    case DW_TAG_subroutine_type:
      return suffixed("(*)()");
    case DW_TAG_const_type: {
      const std::string inner = SpellType(*type, depth + 1);
      return inner.ends_with('*') ? inner : "const " + inner;
    }
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
      return SpellType(*type, depth + 1);
    default:
      return "{...}";
  }
}

}  // namespace

TypeRef DwarfTypes::TypeOf(Dwarf_Die entry) {
  const std::optional<Dwarf_Die> type = die::BareTypeOf(entry);
  if (!type || depth_ > die::kMaxDepth) return ShareType({});
  // A type that holds itself meets this opaque stand-in.
  if (known_.try_emplace(type->addr, Known{ShareType({})}).second) {
    const uint64_t outer_nodes = std::exchange(nodes_, 1);
    ++depth_;
    ValueType read = Read(*type);
    --depth_;
    const uint64_t nodes = std::exchange(nodes_, outer_nodes);
    if (nodes <= kMaxTypeNodes) {
      known_[type->addr] = {ShareType(std::move(read)), nodes};
    }
  }
  const Known& known = known_[type->addr];
  nodes_ += known.nodes;
  return known.type;
}

ValueType DwarfTypes::Read(Dwarf_Die type) {
  switch (die::Tag(type)) {
    case DW_TAG_base_type:
      return ReadBase(type);
    case DW_TAG_enumeration_type:
      return ReadEnum(type);
    case DW_TAG_pointer_type:
      return ScalarType(
          PointsToText(type) ? TypeKind::kString : TypeKind::kPointer, 8);
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_unspecified_type:  // std::nullptr_t
      return ScalarType(TypeKind::kPointer, 8);
    case DW_TAG_ptr_to_member_type: {
      const std::optional<Dwarf_Die> member = die::BareTypeOf(type);
      const ValueType word = ScalarType(TypeKind::kInteger, 8, true);
      return member && die::Tag(*member) == DW_TAG_subroutine_type
                 ? PairType("function", "adjustment", word)
                 : word;
    }
    case DW_TAG_array_type:
      return ReadArray(type);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      if (dwarf_hasattr(&type, DW_AT_declaration) == 0) return ReadRecord(type);
      if (const auto definition = FindDefinition(type)) {
        return ReadRecord(*definition);
      }
      return {.passed_by_reference = ForbidsBitwiseCopy(type)};
    default:
      return {};
  }
}

ValueType DwarfTypes::ReadBase(Dwarf_Die type) const {
  const uint64_t size = die::Number(type, DW_AT_byte_size).value_or(0);
  const absl::string_view name = die::Name(type);
  const auto real = [&](uint64_t real_size) {
    ValueType result = ScalarType(TypeKind::kFloat, real_size);
    if (real_size == 16 && machine_ == EM_X86_64 &&
        !absl::StrContains(name, "128")) {
      result.float_format = FloatFormat::kX87;
    }
    if (name == "__bf16") result.float_format = FloatFormat::kBrain;
    return result;
  };
  const uint64_t encoding = die::Number(type, DW_AT_encoding).value_or(0);
  switch (encoding) {
    case DW_ATE_boolean:
      return ScalarType(TypeKind::kBool, size);
    case DW_ATE_signed:
    case DW_ATE_unsigned:
    case DW_ATE_UTF:
      return ScalarType(TypeKind::kInteger, size, encoding == DW_ATE_signed);
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char: {
      ValueType result = ScalarType(TypeKind::kCharacter, size,
                                    encoding == DW_ATE_signed_char);
      result.is_plain_char = name == "char" && size == 1;
      return result;
    }
    case DW_ATE_float:
      return real(size);
    case DW_ATE_complex_float: {
      ValueType result = PairType("real", "imag", real(size / 2));
      result.is_complex = true;
      return result;
    }
    default:
      return {};
  }
}

ValueType DwarfTypes::ReadEnum(Dwarf_Die type) {
  const TypeRef underlying = TypeOf(type);
  ValueType result =
      ScalarType(TypeKind::kInteger,
                 die::Number(type, DW_AT_byte_size).value_or(underlying->size),
                 underlying->is_signed);
  if (result.size == 0 || result.size > 8) return result;
  for (const Dwarf_Die& child : die::Children(type)) {
    const std::optional<uint64_t> value = die::Number(child, DW_AT_const_value);
    if (!value) continue;
    result.enumerators.push_back(
        {std::string(die::Name(child)),
         *value & (UINT64_MAX >> (64 - 8 * result.size))});
  }
  return result;
}

ValueType DwarfTypes::ReadArray(Dwarf_Die type) {
  TypeRef result = TypeOf(type);
  std::vector<Dwarf_Die> dimensions = die::Children(type);
  if (dimensions.empty() || dimensions.size() > die::kMaxDepth) return {};
  std::ranges::reverse(dimensions);
  for (const Dwarf_Die& dimension : dimensions) {
    const std::optional<uint64_t> last =
        die::Number(dimension, DW_AT_upper_bound);
    result = ShareType(ArrayType(
        result,
        die::Number(dimension, DW_AT_count).value_or(last ? *last + 1 : 0)));
  }
  ValueType array = *result;
  if (die::Flag(type, DW_AT_GNU_vector) && array.size != 0) {
    array.kind = TypeKind::kVector;
    array.size = std::bit_ceil(array.size);
    array.alignment = array.natural_alignment = array.size;
  }
  return array;
}

ValueType DwarfTypes::ReadRecord(Dwarf_Die type) {
  ValueType record{.kind = TypeKind::kRecord,
                   .size = die::Number(type, DW_AT_byte_size).value_or(0),
                   .passed_by_reference = ForbidsBitwiseCopy(type)};
  if (record.size > kMaxTypeSize) return {};
  uint64_t alignment = 1;
  for (const Dwarf_Die& child : die::Children(type)) {
    // Which of a Rust enum's variants is meant is not worked out.
    if (die::Tag(child) == DW_TAG_variant_part) return {};
    std::optional<TypeMember> member = ReadMember(child);
    if (!member) continue;
    if (member->offset() > record.size) return {};
    alignment =
        std::max({alignment, member->type->alignment, AskedAlignment(child)});
    record.passed_by_reference |= member->type->passed_by_reference;
    record.has_opaque_part |= member->type->has_opaque_part;
    record.members.push_back(*std::move(member));
  }
  record.natural_alignment = PackedAlignment(record, alignment);
  record.alignment = std::max(record.natural_alignment, AskedAlignment(type));
  // Clang says outright what has to be worked out for GCC.
  if (const auto stated = die::Number(type, DW_AT_calling_convention)) {
    record.passed_by_reference = stated == DW_CC_pass_by_reference;
  }
  return record;
}

std::optional<TypeMember> DwarfTypes::ReadMember(Dwarf_Die member) {
  const bool is_base = die::Tag(member) == DW_TAG_inheritance;
  // A static member is elsewhere, and a virtual base has no fixed offset.
  if ((!is_base && die::Tag(member) != DW_TAG_member) ||
      die::Flag(member, DW_AT_declaration) ||
      die::Has(member, DW_AT_virtuality)) {
    return std::nullopt;
  }
  TypeMember result{
      .name = is_base ? SpellTypeOf(member) : std::string(die::Name(member)),
      .type = TypeOf(member),
      .bit_size = static_cast<uint32_t>(
          die::Number(member, DW_AT_bit_size).value_or(0)),
      .is_base_class = is_base};
  const std::optional<uint64_t> offset =
      die::Number(member, DW_AT_data_member_location);
  result.bit_offset = die::Number(member, DW_AT_data_bit_offset)
                          .value_or(8 * offset.value_or(0));
  // Before DWARF 5, bits count from the top of the storage unit.
  if (const auto from_top = die::Number(member, DW_AT_bit_offset)) {
    result.bit_offset +=
        8 * die::Number(member, DW_AT_byte_size).value_or(result.type->size) -
        *from_top - result.bit_size;
  }
  if ((!offset && die::Has(member, DW_AT_data_member_location)) ||
      result.bit_size > 8 * std::min<uint64_t>(result.type->size, 16)) {
    return TypeMember{.name = result.name, .type = ShareType({})};
  }
  return result;
}

// Compilers describe some classes only in the unit that has their constructor
// or vtable.
std::optional<Dwarf_Die> DwarfTypes::FindDefinition(Dwarf_Die declaration) {
  if (declared_.empty()) IndexRecords();
  const auto found = defined_.find(declared_[declaration.addr]);
  if (found == defined_.end()) return std::nullopt;
  return found->second;
}

void DwarfTypes::IndexRecords() {
  std::vector<Dwarf_Die> units = dwarf_.Units();
  Dwarf_CU* next = nullptr;
  uint8_t type = 0;
  for (Dwarf_Die top; dwarf_get_units(dwarf_.get(), next, &next, nullptr, &type,
                                      &top, nullptr) == 0;) {
    if (type == DW_UT_type || type == DW_UT_partial) units.push_back(top);
  }
  for (const Dwarf_Die& unit : units) {
    die::Walk(unit, [&](Dwarf_Die entry, const std::string& scope) {
      if (!die::IsRecord(entry) || die::Name(entry).empty()) return;
      const size_t name = absl::HashOf(scope, die::Name(entry));
      if (dwarf_hasattr(&entry, DW_AT_declaration) != 0) {
        declared_[entry.addr] = name;
      } else {
        defined_.try_emplace(name, entry);
      }
    });
  }
}

std::string SpellTypeOf(Dwarf_Die entry) { return SpellType(entry, 0); }

}  // namespace cairn
