#include "arch/x86_64/calling_convention.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <optional>

namespace cairn {
inline namespace x86_64 {
namespace {

constexpr std::array<NamedRegister, 6> kIntegerArguments = {
    {{"rdi", 5}, {"rsi", 4}, {"rdx", 1}, {"rcx", 2}, {"r8", 8}, {"r9", 9}}};
constexpr uint32_t kXmm0 = 17;
constexpr size_t kSseArguments = 8;

enum class Class { kNone, kInteger, kSse, kSseUp, kX87, kX87Up, kMemory };
using Eightbytes = std::array<Class, 2>;
constexpr Eightbytes kInMemory = {Class::kMemory, Class::kMemory};

Class Merge(Class a, Class b) {
  if (a == b || b == Class::kNone) return a;
  if (a == Class::kNone) return b;
  const auto either = [&](Class wanted) { return a == wanted || b == wanted; };
  if (either(Class::kMemory)) return Class::kMemory;
  if (either(Class::kInteger)) return Class::kInteger;
  if (either(Class::kX87) || either(Class::kX87Up)) return Class::kMemory;
  return Class::kSse;
}

// The classes of `size` bytes at `offset`: `first`, and `rest` if they reach
// into another eightbyte.
Eightbytes Cover(uint64_t offset, uint64_t size, Class first, Class rest) {
  if (offset + size > 16) return kInMemory;
  if (offset >= 8) return {Class::kNone, first};
  return {first, offset + size > 8 ? rest : Class::kNone};
}

Eightbytes ClassifyAt(const ValueType& type, uint64_t offset);

Eightbytes ClassifyParts(const ValueType& type, uint64_t offset) {
  Eightbytes merged = {};
  const auto add = [&](Eightbytes part) {
    merged = {Merge(merged[0], part[0]), Merge(merged[1], part[1])};
  };
  for (uint64_t i = 0; i < type.element_count; ++i) {
    add(ClassifyAt(*type.element, offset + i * type.element->size));
  }
  for (const TypeMember& member : type.members) {
    const uint64_t start = offset + member.offset();
    add(member.bit_size == 0
            ? ClassifyAt(*member.type, start)
            : Cover(start, (member.bit_offset % 8 + member.bit_size + 7) / 8,
                    Class::kInteger, Class::kInteger));
  }
  if (merged[0] == Class::kMemory || merged[1] == Class::kMemory ||
      (merged[1] == Class::kX87Up && merged[0] != Class::kX87)) {
    return kInMemory;
  }
  if (merged[1] == Class::kSseUp && merged[0] != Class::kSse) {
    merged[1] = Class::kSse;
  }
  return merged;
}

Eightbytes ClassifyAt(const ValueType& type, uint64_t offset) {
  using Kind = ValueType::Kind;
  if (type.size == 0) return {};
  if (type.size > 16) return kInMemory;
  if (type.kind == Kind::kRecord || type.kind == Kind::kArray) {
    return ClassifyParts(type, offset);
  }
  if (offset % type.size != 0) return kInMemory;
  if (type.float_format == FloatFormat::kX87) {
    return Cover(offset, type.size, Class::kX87, Class::kX87Up);
  }
  if (type.kind == Kind::kFloat || type.kind == Kind::kVector) {
    return Cover(offset, type.size, Class::kSse, Class::kSseUp);
  }
  return Cover(offset, type.size, Class::kInteger, Class::kInteger);
}

// A wide vector travels in a register only if the code was built for AVX, and
// compilers disagree on narrow ones.
bool IsOddVector(const ValueType& type) {
  if (type.kind == ValueType::Kind::kVector) {
    return type.size != 8 && type.size != 16;
  }
  if (type.element_count == 1) return IsOddVector(*type.element);
  return std::ranges::any_of(type.members, [&](const TypeMember& member) {
    return (type.size <= 16 || member.type->size == type.size) &&
           IsOddVector(*member.type);
  });
}

std::optional<Eightbytes> Classify(const ValueType& type) {
  if (type.size <= 16 && type.has_opaque_part) return std::nullopt;
  if (IsOddVector(type)) return std::nullopt;
  return ClassifyAt(type, 0);
}

// Whether the caller passes a hidden pointer to room for the result.
std::optional<bool> ReturnsInMemory(const TypeRef& result) {
  if (result == nullptr) return false;
  if (result->passed_by_reference) return true;
  if (result->is_complex &&
      result->members[0].type->float_format == FloatFormat::kX87) {
    return false;
  }
  const std::optional<Eightbytes> classes = Classify(*result);
  if (!classes) return std::nullopt;
  return *classes == kInMemory;
}

class ArgumentPlacer {
 public:
  explicit ArgumentPlacer(int clang_version) : clang_version_(clang_version) {}

  Piece PlaceWord(uint64_t offset = 0, uint64_t size = 8) {
    const size_t index = integers_;
    integers_ = std::min(index + 1, kIntegerArguments.size());
    if (index < usable_integers_) {
      return Piece::InRegister(kIntegerArguments[index].number, offset, size);
    }
    Piece piece = stack_.Push(size, 8);
    piece.offset = offset;
    return piece;
  }

  std::optional<Placement> Place(const ValueType& type) {
    if (type.passed_by_reference) {
      return Placement{.pieces = {PlaceWord()}, .indirect = true};
    }
    // An opaque member may be one that has the whole passed by reference.
    const std::optional<Eightbytes> classes = Classify(type);
    if (!classes || type.has_opaque_part) return std::nullopt;
    if (Fits(*classes)) return InRegisters(type.size, *classes);
    if (type.kind == ValueType::Kind::kInteger && clang_version_ > 0 &&
        clang_version_ < 20 && type.size == 16) {
      return SpillInt128AsOldClang();
    }
    return Placement{.pieces = {stack_.Push(type.size, type.alignment)}};
  }

 private:
  // Before version 20, clang uses up a last register for an __int128, yet goes
  // on counting it as free. Before 18, it also puts half of the value there,
  // and does not align the rest.
  Placement SpillInt128AsOldClang() {
    const size_t counted = integers_;
    Placement placement;
    if (clang_version_ < 18) {
      placement.pieces = {PlaceWord(0), PlaceWord(8)};
    } else {
      placement.pieces = {stack_.Push(16, 16)};
    }
    integers_ = usable_integers_ = counted;
    return placement;
  }

  // All of a value goes in registers, or none of it.
  bool Fits(const Eightbytes& classes) const {
    return classes != kInMemory && classes[0] != Class::kX87 &&
           integers_ + std::ranges::count(classes, Class::kInteger) <=
               kIntegerArguments.size() &&
           sse_ + std::ranges::count(classes, Class::kSse) <= kSseArguments;
  }

  Placement InRegisters(uint64_t size, const Eightbytes& classes) {
    Placement placement;
    for (uint64_t offset = 0; offset < size; offset += 8) {
      const Class eightbyte = classes[offset / 8];
      const uint64_t length = std::min<uint64_t>(8, size - offset);
      if (eightbyte == Class::kSseUp) {
        placement.pieces.back().size += length;
      } else if (eightbyte == Class::kSse) {
        placement.pieces.push_back(
            Piece::InRegister(kXmm0 + sse_++, offset, length));
      } else if (eightbyte == Class::kInteger) {
        placement.pieces.push_back(PlaceWord(offset, length));
      }
    }
    return placement;
  }

  int clang_version_;
  size_t integers_ = 0;
  size_t usable_integers_ = kIntegerArguments.size();
  size_t sse_ = 0;
  ArgumentStack stack_;
};

std::vector<Placement> PlaceParameters(const Signature& signature) {
  const std::optional<bool> hidden_pointer = ReturnsInMemory(signature.result);
  if (!hidden_pointer) return {};
  ArgumentPlacer placer(signature.clang_version);
  if (*hidden_pointer) placer.PlaceWord();
  std::vector<Placement> placements;
  for (const Parameter& parameter : signature.parameters) {
    const std::optional<Placement> placement = placer.Place(*parameter.type);
    if (!placement) break;
    placements.push_back(*placement);
  }
  return placements;
}

}  // namespace

const Convention& CallingConvention() {
  static const Convention convention{
      .machine = EM_X86_64,
      .integer_arguments = {kIntegerArguments.begin(), kIntegerArguments.end()},
      .integer_register_count = 16,
      .first_float_register = kXmm0,
      .stack_pointer = 7,
      .cfa_offset = 8,
      .place = PlaceParameters};
  return convention;
}

}  // namespace x86_64
}  // namespace cairn
