#include "userspace/trace/arguments/capture_plan.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "userspace/base/byte_reader.h"
#include "userspace/base/text.h"

namespace cairn {

CapturePlan::CapturePlan(const std::vector<Parameter>& parameters,
                         const std::vector<Placement>& placements,
                         const Convention& convention, bool with_floats)
    : convention_(&convention), with_floats_(with_floats) {
  probe_.payload_size = parameters.empty()
                            ? offsetof(cairn_call_payload, reads_done)
                            : offsetof(cairn_call_payload, memory);
  for (size_t i = 0; i < parameters.size(); ++i) {
    arguments_.push_back(PlanArgument(parameters[i], placements[i]));
  }
  // Strings get the room that the values leave.
  for (Argument& argument : arguments_) {
    PlanStrings(*argument.blank.type, 0, argument);
  }
}

CapturePlan::Argument CapturePlan::PlanArgument(const Parameter& parameter,
                                                const Placement& placement) {
  Argument argument{
      .blank = {.name = ToPrintable(parameter.name), .type = parameter.type}};
  ArgumentValue& blank = argument.blank;
  const bool is_reference = parameter.referent != nullptr &&
                            !placement.indirect && placement.pieces.size() == 1;
  if (is_reference) blank.type = parameter.referent;
  const uint64_t size =
      std::min<uint64_t>(blank.type->size, CAIRN_CALL_MAX_READ_BYTES);
  blank.bytes.resize(size);
  blank.gaps.resize(size, Gap::kNotLocated);
  for (Piece piece : placement.pieces) {
    if (is_reference || placement.indirect) {
      const Copy address = PlanPiece(piece);
      if (is_reference) argument.address = address;
      argument.copies.push_back(PlanRead(address, 0, size));
    } else if (piece.offset < size) {
      piece.size = std::min(piece.size, size - piece.offset);
      if (piece.source != Piece::Source::kConstant) {
        argument.copies.push_back(PlanPiece(piece));
      } else if (piece.constant.size() >= piece.size) {
        piece.constant.copy(&blank.bytes[piece.offset], piece.size);
        std::fill_n(&blank.gaps[piece.offset], piece.size, Gap::kNone);
      }
    }
  }
  return argument;
}

CapturePlan::Copy CapturePlan::PlanPiece(const Piece& piece) {
  Copy copy{.size = piece.size, .gap = Gap::kNotLocated};
  if (piece.source == Piece::Source::kRegister) {
    copy = PlanRegister(piece.reg, piece.size);
  } else if (piece.source == Piece::Source::kStack) {
    copy = PlanRead(
        PlanRegister(convention_->stack_pointer, 8),
        static_cast<uint64_t>(piece.displacement) + convention_->cfa_offset,
        piece.size);
  } else if (piece.source == Piece::Source::kMemory) {
    copy = PlanRead(PlanRegister(piece.reg, 8), piece.displacement, piece.size);
  }
  copy.offset = piece.offset;
  return copy;
}

CapturePlan::Copy CapturePlan::PlanRegister(uint32_t reg, uint64_t size) {
  if (reg < convention_->integer_register_count) {
    return {.size = std::min<uint64_t>(size, 8),
            .from = offsetof(cairn_call_payload, registers) + 8 * reg};
  }
  const uint32_t index = reg - convention_->first_float_register;
  if (index >= CAIRN_CALL_FLOAT_REGISTERS) {
    return {.size = size, .gap = Gap::kNotLocated};
  }
  if (!with_floats_) return {.size = size, .gap = Gap::kInFloatRegister};
  probe_.wants_floats = 1;
  return {.size = std::min<uint64_t>(size, CAIRN_CALL_FLOAT_BYTES),
          .from = offsetof(cairn_call_payload, floats) +
                  CAIRN_CALL_FLOAT_BYTES * index,
          .needs_floats = true};
}

CapturePlan::Copy CapturePlan::PlanRead(const Copy& address,
                                        int64_t displacement, uint64_t size,
                                        bool is_string) {
  Copy copy = address;
  copy.size = size;
  if (copy.gap != Gap::kNone || size == 0) return copy;
  const uint64_t room = (size + 7) / 8 * 8;
  if (probe_.read_count == CAIRN_CALL_MAX_READS ||
      probe_.payload_size + room > sizeof(cairn_call_payload)) {
    copy.gap = Gap::kPastLimit;
    return copy;
  }
  copy.from = probe_.payload_size;
  copy.needs_reads |= uint64_t{1} << probe_.read_count;
  probe_.reads[probe_.read_count++] = {
      .displacement = displacement,
      .address_at = static_cast<uint16_t>(address.from),
      .to = probe_.payload_size,
      .size = static_cast<uint16_t>(size),
      .is_string = is_string};
  probe_.payload_size += room;
  return copy;
}

void CapturePlan::PlanStrings(const ValueType& type, uint64_t offset,
                              Argument& argument) {
  const uint64_t end = argument.blank.bytes.size();
  if (offset >= end || type.size == 0) return;
  for (const TypeMember& member : type.members) {
    PlanStrings(*member.type, offset + member.offset(), argument);
  }
  for (uint64_t i = 0; i < std::min(type.element_count, end); ++i) {
    PlanStrings(*type.element, offset + i * type.element->size, argument);
  }
  if (type.kind != ValueType::Kind::kString) return;
  for (Copy pointer : argument.copies) {
    if (offset < pointer.offset || offset + 8 > pointer.offset + pointer.size) {
      continue;
    }
    pointer.from += offset - pointer.offset;
    pointer.offset = offset;
    // With a byte that tells whether the string goes on, and a NUL.
    argument.strings.push_back(PlanRead(pointer, 0, kMaxStringBytes + 2, true));
  }
}

Gap CapturePlan::GapOf(const Copy& copy, const cairn_call_payload& payload) {
  if (copy.gap != Gap::kNone) return copy.gap;
  if (copy.needs_floats && payload.has_floats == 0) return Gap::kFloatsMissed;
  return (copy.needs_reads & ~payload.reads_done) != 0 ? Gap::kUnreadable
                                                       : Gap::kNone;
}

std::vector<ArgumentValue> CapturePlan::Assemble(
    const cairn_call_payload& payload) const {
  const auto* const bytes = reinterpret_cast<const char*>(&payload);
  std::vector<ArgumentValue> values;
  for (const Argument& argument : arguments_) {
    ArgumentValue& value = values.emplace_back(argument.blank);
    if (argument.address && GapOf(*argument.address, payload) == Gap::kNone) {
      value.address = ByteReader({bytes + argument.address->from, 8}).U64();
    }
    for (const Copy& copy : argument.copies) {
      const Gap gap = GapOf(copy, payload);
      std::fill_n(value.gaps.begin() + copy.offset, copy.size, gap);
      if (gap != Gap::kNone) continue;
      std::memcpy(value.bytes.data() + copy.offset, bytes + copy.from,
                  copy.size);
    }
    for (const Copy& copy : argument.strings) {
      StringValue& string = value.strings[copy.offset];
      string.gap = GapOf(copy, payload);
      if (string.gap != Gap::kNone) continue;
      string.bytes.assign(bytes + copy.from,
                          strnlen(bytes + copy.from, kMaxStringBytes + 1));
    }
  }
  return values;
}

}  // namespace cairn
