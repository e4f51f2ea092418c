#include "userspace/unwind/tables/dwarf_expression.h"

#include <dwarf.h>

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "userspace/base/byte_reader.h"

namespace cairn {
namespace {

// An expression can loop.
constexpr int kMostOperations = 1000;

std::optional<uint64_t> ApplyBinary(uint8_t operation, uint64_t a, uint64_t b) {
  const auto signed_a = static_cast<int64_t>(a);
  const auto signed_b = static_cast<int64_t>(b);
  switch (operation) {
    case DW_OP_and:
      return a & b;
    case DW_OP_or:
      return a | b;
    case DW_OP_xor:
      return a ^ b;
    case DW_OP_plus:
      return a + b;
    case DW_OP_minus:
      return a - b;
    case DW_OP_mul:
      return a * b;
    case DW_OP_div:
      if (b == 0) return std::nullopt;
      // The lowest number has no opposite, and the CPU traps on that.
      return signed_b == -1 ? -a : static_cast<uint64_t>(signed_a / signed_b);
    case DW_OP_mod:
      return b == 0 ? std::nullopt : std::optional(a % b);
    case DW_OP_shl:
      return b < 64 ? a << b : 0;
    case DW_OP_shr:
      return b < 64 ? a >> b : 0;
    case DW_OP_shra:
      return signed_a >> std::min<uint64_t>(b, 63);
    case DW_OP_eq:
      return a == b;
    case DW_OP_ne:
      return a != b;
    case DW_OP_lt:
      return signed_a < signed_b;
    case DW_OP_le:
      return signed_a <= signed_b;
    case DW_OP_gt:
      return signed_a > signed_b;
    case DW_OP_ge:
      return signed_a >= signed_b;
    default:
      return std::nullopt;
  }
}

// The stack machine that evaluates one DWARF expression. Its state is the stack
// and the position in the bytecode. Any failure, such as an empty stack or an
// unknown register, marks the bytecode's reader as failed, which ends the run.
class ExpressionMachine {
 public:
  ExpressionMachine(absl::string_view code, const ExpressionInputs& inputs)
      : code_(code), inputs_(inputs) {}

  std::optional<uint64_t> Run(std::optional<uint64_t> pushed) {
    if (pushed) Push(pushed);
    for (int left = kMostOperations; !code_.empty(); --left) {
      if (left == 0) return std::nullopt;
      Execute(code_.U8());
    }
    const uint64_t result = Pop();
    return code_.ok() ? std::optional(result) : std::nullopt;
  }

 private:
  void Execute(uint8_t operation) {
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
      return Push(operation - DW_OP_lit0);
    }
    if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31) {
      return PushRegister(operation - DW_OP_reg0, 0);
    }
    if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
      return PushRegister(operation - DW_OP_breg0, code_.Sleb128());
    }
    if (const std::optional<uint64_t> constant = ReadConstant(operation)) {
      return Push(constant);
    }
    switch (operation) {
      case DW_OP_nop:
        return;
      case DW_OP_regx:
        return PushRegister(code_.Uleb128(), 0);
      case DW_OP_bregx: {
        const uint64_t number = code_.Uleb128();
        return PushRegister(number, code_.Sleb128());
      }
      case DW_OP_dup:
        return Pick(0);
      case DW_OP_over:
        return Pick(1);
      case DW_OP_pick:
        return Pick(code_.U8());
      case DW_OP_swap:
        return SinkTop(2);
      case DW_OP_rot:
        return SinkTop(3);
      case DW_OP_skip:
        return Branch(true);
      default:
        return ExecuteOn(Pop(), operation);
    }
  }

  std::optional<uint64_t> ReadConstant(uint8_t operation) {
    switch (operation) {
      case DW_OP_addr:
        return code_.U64() + inputs_.load_bias;
      case DW_OP_const1u:
        return code_.U8();
      case DW_OP_const1s:
        return code_.Read<int8_t>();
      case DW_OP_const2u:
        return code_.U16();
      case DW_OP_const2s:
        return code_.Read<int16_t>();
      case DW_OP_const4u:
        return code_.U32();
      case DW_OP_const4s:
        return code_.Read<int32_t>();
      case DW_OP_const8u:
      case DW_OP_const8s:
        return code_.U64();
      case DW_OP_constu:
        return code_.Uleb128();
      case DW_OP_consts:
        return code_.Sleb128();
      default:
        return std::nullopt;
    }
  }

  // The operations that take at least the top of the stack.
  void ExecuteOn(uint64_t top, uint8_t operation) {
    switch (operation) {
      case DW_OP_drop:
        return;
      case DW_OP_bra:
        return Branch(top != 0);
      case DW_OP_deref:
        return Push(inputs_.load(top, sizeof(uint64_t)));
      case DW_OP_deref_size:
        return Push(inputs_.load(top, code_.U8()));
      case DW_OP_abs:
        return Push(static_cast<int64_t>(top) < 0 ? -top : top);
      case DW_OP_neg:
        return Push(-top);
      case DW_OP_not:
        return Push(~top);
      case DW_OP_plus_uconst:
        return Push(top + code_.Uleb128());
      default:
        return Push(ApplyBinary(operation, Pop(), top));
    }
  }

  void Push(std::optional<uint64_t> value) {
    if (!value) return code_.Fail();
    stack_.push_back(*value);
  }

  void PushRegister(uint64_t number, int64_t offset) {
    const std::optional<uint64_t> value = inputs_.read_register(number);
    Push(value ? std::optional(*value + offset) : std::nullopt);
  }

  uint64_t Pop() {
    if (stack_.empty()) {
      code_.Fail();
      return 0;
    }
    const uint64_t top = stack_.back();
    stack_.pop_back();
    return top;
  }

  void Pick(size_t depth) {
    if (depth >= stack_.size()) return code_.Fail();
    Push(stack_[stack_.size() - 1 - depth]);
  }

  // Makes the top the lowest of the upper `count` entries.
  void SinkTop(size_t count) {
    if (count > stack_.size()) return code_.Fail();
    std::rotate(stack_.end() - count, stack_.end() - 1, stack_.end());
  }

  void Branch(bool is_taken) {
    const int16_t distance = code_.Read<int16_t>();
    if (is_taken) code_.Seek(code_.position() + distance);
  }

  ByteReader code_;
  const ExpressionInputs& inputs_;
  absl::InlinedVector<uint64_t, 8> stack_;
};

}  // namespace

std::optional<uint64_t> EvaluateExpression(absl::string_view expression,
                                           const ExpressionInputs& inputs,
                                           std::optional<uint64_t> pushed) {
  return ExpressionMachine(expression, inputs).Run(pushed);
}

}  // namespace cairn
