#include "userspace/unwind/walk/all_registers.h"

#include <cstring>

#include "userspace/unwind/tables/dwarf_expression.h"

namespace cairn {
namespace {

using MaybeWord = std::optional<uint64_t>;

MaybeWord Plus(MaybeWord word, int64_t offset) {
  return word ? MaybeWord(*word + offset) : std::nullopt;
}

MaybeWord LoadBytes(WordReader read, MaybeWord address, size_t size = 8) {
  if (!address || size > sizeof(uint64_t)) return std::nullopt;
  const size_t skipped = *address % sizeof(uint64_t);
  uint64_t words[2] = {};
  if (!read(*address - skipped, &words[0]) ||
      (skipped + size > sizeof(uint64_t) &&
       !read(*address - skipped + sizeof(uint64_t), &words[1]))) {
    return std::nullopt;
  }
  uint64_t value = 0;
  std::memcpy(&value, reinterpret_cast<const char*>(words) + skipped, size);
  return value;
}

MaybeWord FindCfaValue(const FrameState::Cfa& cfa,
                       const ExpressionInputs& inputs, WordReader read) {
  if (cfa.expression) return EvaluateExpression(*cfa.expression, inputs, {});
  const MaybeWord sum = Plus(inputs.read_register(cfa.number), cfa.offset);
  return cfa.added_after_load
             ? Plus(LoadBytes(read, sum), *cfa.added_after_load)
             : sum;
}

MaybeWord FindSavedValue(const FrameState::Place& place, MaybeWord unchanged,
                         uint64_t cfa, const ExpressionInputs& inputs,
                         WordReader read) {
  using enum FrameState::Place::Kind;
  switch (place.kind) {
    case kUnchanged:
      return unchanged;
    case kLost:
      break;
    case kAtCfa:
      return LoadBytes(read, cfa + place.offset);
    case kIsCfa:
      return cfa + place.offset;
    case kAtRegister:
      return LoadBytes(read,
                       Plus(inputs.read_register(place.number), place.offset));
    case kInRegister:
      return inputs.read_register(place.number);
    case kAtExpression:
      return LoadBytes(read, EvaluateExpression(place.expression, inputs, cfa));
    case kIsExpression:
      return EvaluateExpression(place.expression, inputs, cfa);
  }
  return std::nullopt;
}

}  // namespace

AllRegisters RegistersOfCaller(const AllRegisters& callee,
                               const FrameState& state, uint64_t load_bias,
                               WordReader read) {
  const auto read_register = [&](uint64_t number) {
    return number < callee.size() ? callee[number] : std::nullopt;
  };
  const auto load = [&](uint64_t address, size_t size) {
    return LoadBytes(read, address, size);
  };
  const ExpressionInputs inputs{read_register, load, load_bias};
  const MaybeWord cfa = FindCfaValue(state.cfa, inputs, read);
  AllRegisters caller;
  if (!cfa || state.return_register >= caller.size()) return caller;
  for (size_t number = 0; number < caller.size(); ++number) {
    const MaybeWord unchanged = number == CAIRN_ARCH_SP   ? cfa
                                : number == CAIRN_ARCH_PC ? std::nullopt
                                                          : callee[number];
    caller[number] =
        FindSavedValue(state.registers[number], unchanged, *cfa, inputs, read);
  }
  caller[CAIRN_ARCH_PC] = caller[state.return_register];
  return caller;
}

}  // namespace cairn
