#include "userspace/unwind/derive/generated_code.h"

#include <algorithm>

#include "userspace/base/clock.h"
#include "userspace/unwind/derive/derive.h"

namespace cairn {
namespace {

constexpr size_t kMostGeneratedRules = 8192;
// JITs mix data with their code, so a long search for an entry is of little
// use.
constexpr uint64_t kFurthestGeneratedEntry = 16 << 10;

std::optional<cairn_rule> DeriveFromProcess(const ProcView& proc, uint32_t tid,
                                            uint64_t pc, bool is_call,
                                            CodeRange mapping) {
  CodeReader code({[&proc, tid](uint64_t address, size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(proc.ReadMemory(tid, address, bytes.data(), size).value_or(0));
    return bytes;
  }});
  // An interpreter may push a return address and jump.
  const ElfAddress wanted(is_call ? code.CallBefore(pc).value_or(pc) : pc);
  mapping.start = pc - std::min(pc - mapping.start, kFurthestGeneratedEntry);
  std::optional<cairn_rule> rule;
  DeriveStates(code, {wanted.value(), mapping},
               [&](ElfAddress start, ElfAddress, const FrameState& state) {
                 if (start == wanted) rule = state.ToRule();
               });
  return rule && rule->kind == CAIRN_RULE_CFA ? rule : std::nullopt;
}

}  // namespace

const GeneratedCode::Derived& GeneratedCode::At(Host host, uint32_t tid,
                                                uint64_t pc, bool is_call,
                                                CodeRange mapping) {
  if (by_pc_.size() >= kMostGeneratedRules) by_pc_.clear();
  const auto [found, is_new] = by_pc_.try_emplace(pc);
  Derived& derived = found->second;
  const int64_t now_ns = host.clock.Now();
  if (is_new || now_ns - derived.checked_ns > kNanosPerSecond) {
    uint64_t code = 0;
    // Once the process is gone, its code changes no more.
    if (host.proc.ReadMemory(tid, pc, &code, sizeof(code)) > 0 &&
        code != derived.code) {
      derived = {
          .rule = DeriveFromProcess(host.proc, tid, pc, is_call, mapping),
          .code = code};
    }
    derived.checked_ns = now_ns;
  }
  ++derived.uses;
  return derived;
}

}  // namespace cairn
