#include "userspace/trace/arguments/argument_places.h"

#include <algorithm>
#include <memory>

#include "cairn/call_payload.h"

namespace cairn {
namespace {

// From this version, clang marks a function from which it removed a parameter.
constexpr int kClangThatMarksRemovals = 15;

bool Overlap(const Piece& piece, uint64_t offset, uint64_t size) {
  return piece.offset < offset + size && offset < piece.offset + piece.size;
}

bool IsArgumentRegister(uint32_t reg, const Convention& convention) {
  return reg - convention.first_float_register < CAIRN_CALL_FLOAT_REGISTERS ||
         std::ranges::any_of(
             convention.integer_arguments,
             [&](const NamedRegister& named) { return named.number == reg; });
}

// One place for a whole function may be where its first instructions put the
// value. It is taken only in a register that arguments come in, and not for a
// value in several, whose arrival GCC does not track.
bool HoldsAtEntry(const Piece& piece, const Parameter& parameter,
                  const Convention& convention) {
  switch (piece.source) {
    case Piece::Source::kStack:
      return piece.displacement >= 0;
    case Piece::Source::kMemory:
      return IsArgumentRegister(piece.reg, convention);
    case Piece::Source::kRegister:
      return parameter.has_location_list ||
             (IsArgumentRegister(piece.reg, convention) &&
              piece.size >= parameter.type->size);
    default:
      return true;
  }
}

Placement ByDwarf(const Parameter& parameter, const Convention& convention) {
  Placement placement{.indirect = parameter.at_entry.indirect};
  for (Piece piece : parameter.at_entry.pieces) {
    if (piece.source == Piece::Source::kMemory &&
        piece.reg == convention.stack_pointer && parameter.has_location_list) {
      piece.source = Piece::Source::kStack;
      piece.displacement -= convention.cfa_offset;
    }
    if (HoldsAtEntry(piece, parameter, convention)) {
      placement.pieces.push_back(piece);
    }
  }
  // For an object passed by reference, a register can only hold its address.
  if (parameter.type->passed_by_reference && placement.pieces.size() == 1 &&
      placement.pieces[0].source == Piece::Source::kRegister) {
    placement.pieces[0].size = 8;
    placement.indirect = true;
  }
  return placement;
}

bool Disagree(const Piece& stated, const Piece& expected, bool indirect) {
  if (stated.source == Piece::Source::kConstant) return false;
  if (!indirect && !Overlap(expected, stated.offset, 1)) return false;
  if (expected.source == Piece::Source::kStack) {
    return stated.source != Piece::Source::kStack ||
           stated.displacement - stated.offset !=
               expected.displacement - expected.offset;
  }
  return stated.source == Piece::Source::kStack || stated.reg != expected.reg;
}

bool Disagree(const Placement& stated, const Placement& expected) {
  return std::ranges::any_of(stated.pieces, [&](const Piece& piece) {
    return std::ranges::any_of(expected.pieces, [&](const Piece& other) {
      return Disagree(piece, other, expected.indirect);
    });
  });
}

bool HoldsPointer(const ValueType& type) {
  return type.kind == ValueType::Kind::kPointer ||
         type.kind == ValueType::Kind::kString ||
         (type.element != nullptr && HoldsPointer(*type.element)) ||
         std::ranges::any_of(type.members, [](const TypeMember& member) {
           return HoldsPointer(*member.type);
         });
}

// Without marking a local function, clang may drop a pointer or a copied record
// from its parameters, or pass what is in it instead.
bool MayBePromoted(const Parameter& parameter, const Placement& stated,
                   const Placement& expected) {
  return std::ranges::any_of(expected.pieces, [&](const Piece& piece) {
    if (!expected.indirect && piece.source == Piece::Source::kStack &&
        !parameter.type->members.empty()) {
      return !parameter.is_ever_in_one_place;
    }
    return (expected.indirect || HoldsPointer(*parameter.type)) &&
           std::ranges::none_of(stated.pieces, [&](const Piece& other) {
             return other.source != Piece::Source::kConstant &&
                    Overlap(piece, other.offset, 1);
           });
  });
}

// Empty if the function may not follow the convention.
std::vector<Placement> ByConvention(const Signature& signature, Linkage linkage,
                                    const Convention& convention) {
  if (!signature.claims_c_convention || linkage == Linkage::kClone) return {};
  std::vector<Placement> placements = convention.place(signature);
  const bool by_clang = signature.clang_version > 0;
  if (!signature.is_optimized || (by_clang && linkage == Linkage::kGlobal)) {
    return placements;
  }
  if (by_clang && signature.clang_version < kClangThatMarksRemovals) return {};
  for (size_t i = 0; i < placements.size(); ++i) {
    const Parameter& parameter = signature.parameters[i];
    const Placement stated = ByDwarf(parameter, convention);
    // GCC renames a function that it changes, but does not mark ms_abi.
    if (Disagree(stated, placements[i])) return {};
    if (by_clang && MayBePromoted(parameter, stated, placements[i])) {
      // The address of a result then becomes an ordinary first argument.
      const bool may_shift_all =
          signature.result != nullptr && !signature.result->members.empty();
      placements.resize(may_shift_all ? 0 : i);
    }
  }
  return placements;
}

}  // namespace

std::vector<Placement> LocateArguments(const Signature& signature,
                                       Linkage linkage,
                                       const Convention& convention) {
  std::vector<Placement> placements =
      ByConvention(signature, linkage, convention);
  while (placements.size() < signature.parameters.size()) {
    placements.push_back(
        ByDwarf(signature.parameters[placements.size()], convention));
  }
  return placements;
}

bool MayHoldJunk(const Signature& signature, const Parameter& parameter,
                 const Placement& placement) {
  return signature.clang_version > 0 && signature.is_optimized &&
         signature.is_called_in_unit && !parameter.has_location &&
         !placement.pieces.empty();
}

Signature RawRegisterSignature(const Convention& convention) {
  const auto word = std::make_shared<const ValueType>(ValueType{
      .kind = ValueType::Kind::kInteger, .size = 8, .is_raw_register = true});
  Signature signature;
  for (const NamedRegister& named : convention.integer_arguments) {
    signature.parameters.push_back({.name = named.name, .type = word});
  }
  return signature;
}

}  // namespace cairn
