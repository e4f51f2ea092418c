#include "userspace/unwind/derive/caller_locator.h"

#include "code_patterns.h"

namespace cairn {
namespace {

// Turns two states of one symbolic run into unwind information. `caller` has
// the values that the caller's registers hold, and `now` is the state at some
// instruction. It finds where `now` keeps each value that unwinding needs: the
// caller's stack pointer (the CFA), the return address and the callee-saved
// registers.
class CallerLocator {
 public:
  CallerLocator(const MachineState& now, const MachineState& caller,
                bool trusts_sp)
      : now_(now), caller_(caller), trusts_sp_(trusts_sp) {}

  std::optional<FrameState> Locate() const {
    const std::optional<FrameState::Cfa> cfa = FindCfa();
    const Place return_address = FindPlace(CAIRN_ARCH_PC);
    if (!cfa || return_address.kind == Place::Kind::kLost) return std::nullopt;
    FrameState state{.cfa = *cfa};
    state.registers[CAIRN_ARCH_PC] = return_address;
    for (uint8_t number = 0; number < CAIRN_ARCH_PC; ++number) {
      if (IsCalleeSaved(number)) state.registers[number] = FindPlace(number);
    }
    return state;
  }

 private:
  using Place = FrameState::Place;

  static bool IsCalleeSaved(uint8_t number) {
    return (arch::kCalleeSaved >> number & 1) != 0;
  }

  // `value` as a register plus an offset. The registers that BPF follows come
  // first, and then those that a callee must preserve.
  std::optional<FrameState::Cfa> FromRegister(SymbolicValue value) const {
    std::optional<FrameState::Cfa> found;
    const auto consider = [&](uint8_t number) {
      if (found || (number == CAIRN_ARCH_SP && !trusts_sp_)) return;
      if (const auto offset = value.Above(now_[number])) {
        found = FrameState::Cfa{number, *offset};
      }
    };
    if (HasFrameRecord(now_, caller_)) consider(CAIRN_ARCH_FP);
    for (const uint8_t number :
         {CAIRN_ARCH_SP, CAIRN_ARCH_FP, CAIRN_ARCH_BASE}) {
      consider(number);
    }
    for (const bool is_saved : {true, false}) {
      for (uint8_t number = 0; !found && number < CAIRN_ARCH_PC; ++number) {
        if (IsCalleeSaved(number) == is_saved) consider(number);
      }
    }
    return found;
  }

  std::optional<FrameState::Cfa> FindCfa() const {
    const SymbolicValue cfa = caller_.sp();
    if (const auto direct = FromRegister(cfa)) return direct;
    for (const SymbolicValue address : now_.AddressesOf(cfa)) {
      if (auto indirect = FromRegister(address)) {
        indirect->added_after_load = cfa.Above(now_.Load(address));
        return indirect;
      }
    }
    return std::nullopt;
  }

  // A place must hold on the other paths to this instruction too. They may have
  // changed a register that is saved, and may not have left a popped copy.
  Place FindPlace(uint8_t number) const {
    const SymbolicValue value = caller_[number];
    if (const std::optional<Place> saved = FindInMemory(value, 0))
      return *saved;
    if (value.Is(now_[number])) return {};
    for (uint8_t other = CAIRN_ARCH_PC; other-- > 0;) {
      if (value.Is(now_[other])) {
        return FindInMemory(value, CAIRN_ARCH_RED_ZONE)
            .value_or(Place{.kind = Place::Kind::kInRegister, .number = other});
      }
    }
    return FindInMemory(value, CAIRN_ARCH_RED_ZONE)
        .value_or(Place{Place::Kind::kLost});
  }

  // No further than `below_sp` under the stack pointer.
  std::optional<Place> FindInMemory(SymbolicValue value, int below_sp) const {
    for (const SymbolicValue address : now_.AddressesOf(value)) {
      if (!now_.Load(address).Is(value) ||
          address.Above(now_.sp()).value_or(0) < -below_sp) {
        continue;
      }
      if (const auto offset = address.Above(caller_.sp())) {
        return Place{Place::Kind::kAtCfa, *offset};
      }
      if (const auto from = FromRegister(address)) {
        return Place{Place::Kind::kAtRegister, from->offset, from->number};
      }
    }
    return std::nullopt;
  }

  const MachineState& now_;
  const MachineState& caller_;
  bool trusts_sp_;
};

}  // namespace

MachineState CallerState(MachineState at_return) {
  at_return.Apply(arch::kReturnEffects);
  // A callee may pop its arguments too. The caller's frame, as it was at the
  // call, begins just above the return address.
  const SymbolicValue slot =
      at_return.symbols().OriginOf(at_return[CAIRN_ARCH_PC]);
  if (CAIRN_ARCH_PUSHED_BY_CALL != 0 && slot.is_known()) {
    at_return.Set(CAIRN_ARCH_SP, slot.Plus(CAIRN_ARCH_PUSHED_BY_CALL));
  }
  return at_return;
}

std::optional<FrameState> LocateCaller(const MachineState& now,
                                       const MachineState& caller,
                                       bool trusts_sp) {
  return CallerLocator(now, caller, trusts_sp).Locate();
}

bool HasFrameRecord(const MachineState& now, const MachineState& caller) {
  const SymbolicValue fp = now[CAIRN_ARCH_FP];
  return now.Load(fp).Is(caller[CAIRN_ARCH_FP]) &&
         fp.Above(now.sp()).value_or(0) >= 0;
}

}  // namespace cairn
