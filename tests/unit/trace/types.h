#ifndef CAIRN_TESTS_UNIT_TRACE_TYPES_H_
#define CAIRN_TESTS_UNIT_TRACE_TYPES_H_

// Types and signatures as DWARF would describe them.

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "userspace/elf/dwarf_types/signature.h"

namespace cairn::test {

inline TypeRef Shared(ValueType type) {
  return std::make_shared<const ValueType>(std::move(type));
}

inline TypeRef Scalar(ValueType::Kind kind, uint64_t size) {
  return Shared({kind, size, size, size, kind == ValueType::Kind::kInteger});
}

inline TypeRef Int() { return Scalar(ValueType::Kind::kInteger, 4); }
inline TypeRef Long() { return Scalar(ValueType::Kind::kInteger, 8); }
inline TypeRef Int128() { return Scalar(ValueType::Kind::kInteger, 16); }
inline TypeRef Float() { return Scalar(ValueType::Kind::kFloat, 4); }
inline TypeRef Double() { return Scalar(ValueType::Kind::kFloat, 8); }
inline TypeRef Text() { return Scalar(ValueType::Kind::kString, 8); }

template <typename Change>
TypeRef Changed(const TypeRef& type, Change change) {
  ValueType copy = *type;
  change(copy);
  return Shared(copy);
}

// Its members are a, b, c and so on.
inline TypeRef Struct(const std::vector<TypeRef>& members) {
  ValueType record{.kind = ValueType::Kind::kRecord};
  for (const TypeRef& member : members) {
    record.size += -record.size % member->alignment;
    record.members.push_back(
        {std::string(1, 'a' + record.members.size()), member, 8 * record.size});
    record.size += member->size;
    record.alignment = std::max(record.alignment, member->alignment);
  }
  record.size += -record.size % record.alignment;
  record.natural_alignment = record.alignment;
  return Shared(record);
}

inline TypeRef Array(const TypeRef& element, uint64_t count) {
  return Changed(element, [&](ValueType& array) {
    array.kind = ValueType::Kind::kArray;
    array.size *= count;
    array.element = element;
    array.element_count = count;
  });
}

inline Signature Taking(const std::vector<TypeRef>& types,
                        const TypeRef& result = nullptr) {
  Signature signature{.result = result};
  for (const TypeRef& type : types) {
    signature.parameters.push_back({.type = type});
  }
  return signature;
}

}  // namespace cairn::test

#endif  // CAIRN_TESTS_UNIT_TRACE_TYPES_H_
