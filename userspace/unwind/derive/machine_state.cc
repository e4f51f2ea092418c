#include "userspace/unwind/derive/machine_state.h"

#include <algorithm>
#include <utility>

namespace cairn {

SymbolicValue SymbolicValue::Plus(int64_t amount) const {
  const int64_t sum = offset + amount;
  return is_known() && std::in_range<int32_t>(sum)
             ? SymbolicValue{symbol, static_cast<int32_t>(sum)}
             : SymbolicValue();
}

std::optional<int64_t> SymbolicValue::Above(SymbolicValue other) const {
  if (!is_known() || symbol != other.symbol) return std::nullopt;
  return int64_t{offset} - other.offset;
}

SymbolicValue SymbolPool::Fresh() {
  origins_.emplace_back();
  return {static_cast<uint32_t>(origins_.size() - 1)};
}

SymbolicValue SymbolPool::ContentOf(SymbolicValue address) {
  if (!address.is_known()) return {};
  SymbolicValue& content = contents_[{address.symbol, address.offset}];
  if (!content.is_known()) {
    content = Fresh();
    origins_.back() = address;
  }
  return content;
}

SymbolicValue SymbolPool::OriginOf(SymbolicValue content) const {
  return origins_[content.symbol];
}

MachineState::MachineState(SymbolPool& symbols)
    : symbols_(&symbols), memory_(std::make_shared<std::vector<Written>>()) {
  for (uint32_t number = 0; number < registers_.size(); ++number) {
    registers_[number] = {SymbolicValue::kFirstRegister + number};
  }
}

// A stack pointer that becomes unknown, as when the stack is realigned, gets a
// fresh symbol, so that later pushes and pops still pair up.
void MachineState::Set(uint8_t number, SymbolicValue value) {
  if (number == CAIRN_ARCH_SP && value.Above(sp()).value_or(0) > 0)
    PopTo(value);
  registers_[number] =
      number == CAIRN_ARCH_SP && !value.is_known() ? symbols_->Fresh() : value;
}

// Marks the words that the stack pointer rises past as popped, so that no rule
// relies on them. After a tail call, the old frame's words lie in the new one,
// but they are not there when that function is called in any other way.
void MachineState::PopTo(SymbolicValue new_sp) {
  if (new_sp.Above(popped_to_).value_or(1) > 0) popped_to_ = new_sp;
  const auto is_popped = [&](const Written& written) {
    return written.address.Above(new_sp).value_or(0) < 0 &&
           written.address.Above(sp()) >= 0;
  };
  if (std::ranges::none_of(*memory_, is_popped)) return;
  auto changed = std::make_shared<std::vector<Written>>(*memory_);
  for (Written& written : *changed) written.is_popped |= is_popped(written);
  memory_ = std::move(changed);
}

void MachineState::Clobber(uint64_t registers) {
  for (uint8_t number = 0; registers != 0; ++number, registers >>= 1) {
    if ((registers & 1) != 0) Set(number, {});
  }
}

void MachineState::Apply(absl::Span<const arch::Effect> effects) {
  using enum arch::Effect::Kind;
  for (const auto [kind, reg, base_register, value] : effects) {
    const SymbolicValue base = (*this)[base_register];
    switch (kind) {
      case kSet:
        Set(reg, {SymbolicValue::kZero, value});
        break;
      case kAdd:
        Set(reg, base.Plus(value));
        break;
      case kAddMultiple:
        Set(reg, base.symbol == SymbolicValue::kZero
                     ? registers_[reg].Plus(int64_t{base.offset} * value)
                     : SymbolicValue());
        break;
      case kLoad:
        Set(reg, Load(base.Plus(value)));
        break;
      case kStore:
        Store(base.Plus(value), (*this)[reg]);
        break;
    }
  }
}

SymbolicValue MachineState::Load(SymbolicValue address) const {
  for (const Written& written : *memory_) {
    if (written.address.Is(address)) return written.content;
  }
  return symbols_->ContentOf(address);
}

// Sane code overwrites its saved registers through no other pointer, so two
// symbols are taken never to name the same memory.
void MachineState::Store(SymbolicValue address, SymbolicValue content) {
  // Registers are saved first, so only locals are left out. The stack gets more
  // room, for the registers that a tail call saves again.
  const size_t most_written = address.Above(sp()) ? 96 : 48;
  const size_t index =
      std::ranges::find_if(
          *memory_,
          [&](const Written& written) { return written.address.Is(address); }) -
      memory_->begin();
  if (!address.is_known() || index >= most_written) return;
  auto changed = std::make_shared<std::vector<Written>>(*memory_);
  changed->resize(std::max(changed->size(), index + 1));
  (*changed)[index] = {address, content};
  memory_ = std::move(changed);
}

absl::InlinedVector<SymbolicValue, 4> MachineState::AddressesOf(
    SymbolicValue value) const {
  absl::InlinedVector<SymbolicValue, 4> addresses;
  const SymbolicValue origin = symbols_->OriginOf(value);
  if (value.Above(Load(origin)) && origin.Above(popped_to_).value_or(0) >= 0) {
    addresses.push_back(origin);
  }
  for (const Written& written : *memory_) {
    if (!written.is_popped && value.Above(written.content)) {
      addresses.push_back(written.address);
    }
  }
  return addresses;
}

}  // namespace cairn
