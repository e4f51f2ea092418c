#ifndef CAIRN_USERSPACE_UNWIND_DERIVE_MACHINE_STATE_H_
#define CAIRN_USERSPACE_UNWIND_DERIVE_MACHINE_STATE_H_

// Running code without knowing its inputs. Each value is a symbol plus a
// constant, where a symbol stands for something like "what rbx held at the
// start" or "what was in memory at the starting stack pointer plus 24".

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "arch/instruction.h"
#include "registers.h"

namespace cairn {

struct SymbolicValue {
  static constexpr uint32_t kUnknown = 0;
  static constexpr uint32_t kZero = 1;  // The symbol of constants.
  static constexpr uint32_t kFirstRegister = 2;

  uint32_t symbol = kUnknown;
  int32_t offset = 0;

  bool is_known() const { return symbol != kUnknown; }
  SymbolicValue Plus(int64_t amount) const;
  // How far this lies above `other`, if that can be told.
  std::optional<int64_t> Above(SymbolicValue other) const;
  bool Is(SymbolicValue other) const { return Above(other) == 0; }
};

// Hands out the symbols of one run. For a symbol that stands for a word of
// memory it remembers the address. So two loads from one address give the same
// symbol, and a value can be traced back to the stack slot that it came from.
class SymbolPool {
 public:
  // A value that equals no other.
  SymbolicValue Fresh();
  // What memory held at the start.
  SymbolicValue ContentOf(SymbolicValue address);
  // The reverse; unknown for a value that did not come from memory.
  SymbolicValue OriginOf(SymbolicValue content) const;

 private:
  std::vector<SymbolicValue> origins_ = std::vector<SymbolicValue>(
      SymbolicValue::kFirstRegister + CAIRN_ARCH_REGISTERS);
  absl::flat_hash_map<std::pair<uint32_t, int32_t>, SymbolicValue> contents_;
};

// The registers, and the memory that has been written, at one point of a
// symbolic run. Applying an instruction's effects gives the state after it.
// Only a bounded number of written words are tracked, enough for the registers
// that a function saves. A search keeps a copy for every instruction, so copies
// are cheap.
class MachineState {
 public:
  // As at the start. `symbols` outlives this and its copies.
  explicit MachineState(SymbolPool& symbols);

  SymbolicValue operator[](uint8_t number) const {
    return number < registers_.size() ? registers_[number] : SymbolicValue();
  }
  SymbolicValue sp() const { return registers_[CAIRN_ARCH_SP]; }
  // The highest that the stack pointer has risen to, if it has.
  SymbolicValue popped_to() const { return popped_to_; }
  const SymbolPool& symbols() const { return *symbols_; }

  void Set(uint8_t number, SymbolicValue value);
  void Clobber(uint64_t registers);
  void Apply(absl::Span<const arch::Effect> effects);

  SymbolicValue Load(SymbolicValue address) const;
  // The addresses in memory whose word has the symbol of `value`.
  absl::InlinedVector<SymbolicValue, 4> AddressesOf(SymbolicValue value) const;

 private:
  struct Written {
    SymbolicValue address;
    SymbolicValue content;
    bool is_popped = false;
  };

  void Store(SymbolicValue address, SymbolicValue content);
  void PopTo(SymbolicValue new_sp);

  SymbolPool* symbols_;
  std::array<SymbolicValue, CAIRN_ARCH_REGISTERS> registers_;
  SymbolicValue popped_to_;
  // Shared between copies, since few instructions write.
  std::shared_ptr<const std::vector<Written>> memory_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_DERIVE_MACHINE_STATE_H_
