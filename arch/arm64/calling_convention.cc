#include "arch/arm64/calling_convention.h"

#include <elf.h>

#include <algorithm>
#include <optional>

namespace cairn {
inline namespace arm64 {
namespace {

constexpr uint32_t kV0 = 64;
constexpr uint32_t kArgumentRegisters = 8;  // Of each kind.
constexpr uint64_t kMaxHomogeneousMembers = 4;

// Finds out whether a type is floats, or short vectors, of one size alone.
class HomogeneousAggregate {
 public:
  explicit HomogeneousAggregate(const ValueType& type) {
    const std::optional<uint64_t> count = Count(type);
    if (count && *count <= kMaxHomogeneousMembers) count_ = *count;
  }

  // 0 if it is not one.
  uint32_t count() const { return count_; }
  uint64_t member_size() const { return member_->size; }

 private:
  std::optional<uint64_t> Count(const ValueType& type) {
    using Kind = ValueType::Kind;
    if (type.kind == Kind::kRecord) return CountMembers(type);
    if (type.kind == Kind::kArray) {
      const std::optional<uint64_t> each = Count(*type.element);
      if (!each || type.element_count == 0) return std::nullopt;
      return *each * type.element_count;
    }
    const bool is_short_vector =
        type.kind == Kind::kVector && (type.size == 8 || type.size == 16);
    if (type.kind != Kind::kFloat && !is_short_vector) return std::nullopt;
    if (member_ == nullptr) member_ = &type;
    if (member_->kind != type.kind || member_->size != type.size) {
      return std::nullopt;
    }
    return 1;
  }

  // Members may overlap, as in a union, but leave no gap.
  std::optional<uint64_t> CountMembers(const ValueType& record) {
    uint64_t covered = 0;
    for (const TypeMember& member : record.members) {
      const std::optional<uint64_t> count = Count(*member.type);
      if (!count) return std::nullopt;
      if (*count == 0) continue;
      if (member.offset() > covered) return std::nullopt;
      covered = std::max(covered, member.offset() + member.type->size);
    }
    if (covered == 0) return 0;
    if (covered != record.size) return std::nullopt;
    return covered / member_->size;
  }

  const ValueType* member_ = nullptr;
  uint32_t count_ = 0;
};

class RegisterAllocator {
 public:
  Placement Place(const ValueType& type) {
    if (!type.passed_by_reference) {
      const HomogeneousAggregate floats(type);
      if (floats.count() > 0) return InFloatRegisters(type, floats);
      if (type.size <= 16) {
        return InIntegerRegisters(type.size, type.natural_alignment);
      }
    }
    Placement address = InIntegerRegisters(8, 8);
    address.indirect = true;
    return address;
  }

 private:
  Placement InFloatRegisters(const ValueType& type,
                             const HomogeneousAggregate& floats) {
    if (next_float_ + floats.count() > kArgumentRegisters) {
      next_float_ = kArgumentRegisters;
      return OnStack(type.size, type.natural_alignment);
    }
    Placement placement;
    for (uint32_t i = 0; i < floats.count(); ++i) {
      placement.pieces.push_back(Piece::InRegister(
          kV0 + next_float_++, i * floats.member_size(), floats.member_size()));
    }
    return placement;
  }

  Placement InIntegerRegisters(uint64_t size, uint64_t alignment) {
    if (alignment >= 16 && size > 8) next_integer_ += next_integer_ % 2;
    // Unlike on x86-64, a later argument does not get a register left over.
    if (next_integer_ + (size + 7) / 8 > kArgumentRegisters) {
      next_integer_ = kArgumentRegisters;
      return OnStack(size, alignment);
    }
    Placement placement;
    for (uint64_t offset = 0; offset < size; offset += 8) {
      placement.pieces.push_back(Piece::InRegister(
          next_integer_++, offset, std::min<uint64_t>(8, size - offset)));
    }
    return placement;
  }

  Placement OnStack(uint64_t size, uint64_t alignment) {
    return {.pieces = {stack_.Push(size, std::min<uint64_t>(alignment, 16))}};
  }

  uint32_t next_integer_ = 0;
  uint32_t next_float_ = 0;
  ArgumentStack stack_;
};

// The address of a large result is in x8, so the result displaces nothing.
std::vector<Placement> AllocateParameters(const Signature& signature) {
  RegisterAllocator allocator;
  std::vector<Placement> placements;
  for (const Parameter& parameter : signature.parameters) {
    const ValueType& type = *parameter.type;
    if (type.has_opaque_part && !type.passed_by_reference) break;
    placements.push_back(allocator.Place(type));
  }
  return placements;
}

}  // namespace

const Convention& CallingConvention() {
  static const Convention convention{.machine = EM_AARCH64,
                                     .integer_arguments = {{"x0", 0},
                                                           {"x1", 1},
                                                           {"x2", 2},
                                                           {"x3", 3},
                                                           {"x4", 4},
                                                           {"x5", 5},
                                                           {"x6", 6},
                                                           {"x7", 7}},
                                     .integer_register_count = 32,
                                     .first_float_register = kV0,
                                     .stack_pointer = 31,
                                     .cfa_offset = 0,
                                     .place = AllocateParameters};
  return convention;
}

}  // namespace arm64
}  // namespace cairn
