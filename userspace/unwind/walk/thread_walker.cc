#include "userspace/unwind/walk/thread_walker.h"

#include <algorithm>
#include <utility>

#include "code_patterns.h"
#include "userspace/unwind/walk/native_walker.h"

namespace cairn {
namespace {

constexpr cairn_rule kKeepsFramePointer = {.kind = CAIRN_RULE_FRAME_POINTER};
constexpr cairn_rule kFrameIsUncertain = {.kind = CAIRN_RULE_NO_FRAME};
// After this many stack copies that showed nothing, BPF sends no more.
constexpr int kMostUncertainLooks = 8;
constexpr uint64_t kLargestSearchedFrame = 16 << 10;
constexpr uint64_t kFurthestOwnEntry = 8 << 10;

NativeFrame FrameOf(const cairn_walk& walk) {
  return walk.interrupted ? NativeFrame::At(walk.pc) : NativeFrame(walk.pc);
}

cairn_walk AtInnermostFrame(cairn_walk walk) {
  walk.pc = walk.registers[CAIRN_ARCH_PC];
  walk.sp = walk.registers[CAIRN_ARCH_SP];
  walk.fp = walk.registers[CAIRN_ARCH_FP];
  walk.base_slot = CAIRN_BASE_IN_REGISTER;
  walk.signal_context = walk.last_lower_sp = 0;
  walk.interrupted = 1;
  walk.fp_is_from_frame_record = walk.arch_flags = 0;
  return walk;
}

}  // namespace

bool ThreadWalker::Outcome::LeadsWhere(const Outcome& other) const {
  return stop == CAIRN_STOP_UNKNOWN && other.stop == CAIRN_STOP_UNKNOWN &&
         walk.pc == other.walk.pc && walk.fp == other.walk.fp;
}

cairn_stop_reason ThreadWalker::Walk(const cairn_walk& walk, size_t max_depth,
                                     std::vector<NativeFrame>& frames) {
  const cairn_stop_reason stop = Run(walk, std::nullopt, max_depth, frames);
  if (stop != CAIRN_STOP_RULE_NOT_LOADED) return stop;

  // Any frame so far may have saved the register that this one needs.
  AllRegisters registers;
  std::copy_n(walk.registers, registers.size(), registers.begin());
  std::vector<NativeFrame> again;
  std::vector<uint32_t> first_pointers = std::exchange(stack_pointers_, {});
  std::vector<cairn_vm_frame> first_in_vm = std::exchange(vm_frames_, {});
  const cairn_stop_reason second =
      Run(AtInnermostFrame(walk), registers, max_depth, again);
  if (again.size() < frames.size()) {
    stack_pointers_ = std::move(first_pointers);
    vm_frames_ = std::move(first_in_vm);
    return second == CAIRN_STOP_UNREADABLE_STACK ? second
                                                 : CAIRN_STOP_UNSUPPORTED_RULE;
  }
  frames = std::move(again);
  return second;
}

cairn_stop_reason ThreadWalker::Run(cairn_walk walk,
                                    std::optional<AllRegisters> registers,
                                    size_t max_depth,
                                    std::vector<NativeFrame>& frames) {
  if (thread_.vm != nullptr) thread_.vm->BeginWalk(thread_.tid);
  while (frames.size() < max_depth) {
    UndoReturnProbe(walk);
    stack_pointers_.push_back(walk.sp);
    const std::optional<CodePlace> place = Locate(FrameOf(walk));
    if (!place) {
      frames.push_back(FrameOf(walk));
      return CAIRN_STOP_UNMAPPED_ADDRESS;
    }
    Outcome outcome =
        IsInVm(*place) ? StepInVm(walk, frames.size()) : Step(walk, *place);
    if (registers) FollowAllRegisters(walk, *place, *registers, outcome);
    frames.push_back(outcome.frame);
    if (outcome.stop != CAIRN_STOP_UNKNOWN) return outcome.stop;
    walk = outcome.walk;
  }
  return CAIRN_STOP_DEPTH_LIMIT;
}

cairn_rule ThreadWalker::RuleOf(NativeFrame frame) {
  const std::optional<CodePlace> place = Locate(frame);
  if (!place) return StopRule(CAIRN_STOP_UNMAPPED_ADDRESS);
  // BPF looks for a virtual machine only where it has no rule.
  return IsInVm(*place) ? StopRule(CAIRN_STOP_RULE_NOT_LOADED)
                        : rules_.RuleAt(*place);
}

bool ThreadWalker::IsInVm(const CodePlace& place) {
  const auto untabled = [&] { return rules_.UntabledRange(place); };
  return thread_.vm != nullptr &&
         thread_.vm->Claims(
             thread_.tid, {thread_.process.memory, place.mapping, place.address,
                           place.is_generated(), untabled});
}

ThreadWalker::Outcome ThreadWalker::StepInVm(const cairn_walk& walk,
                                             size_t native_frame) {
  Outcome outcome{walk};
  VmProcess::Stepped stepped =
      thread_.vm->Step(outcome.walk, thread_.read_stack);
  outcome.frame = stepped.native;
  outcome.stop = stepped.stop;
  if (stepped.frame) {
    stepped.frame->native_frame = native_frame;
    vm_frames_.push_back(*stepped.frame);
  }
  return outcome;
}

std::optional<CodePlace> ThreadWalker::Locate(NativeFrame frame) {
  const std::optional<CodePlace> place =
      LocateFrame(processes_, thread_.process, thread_.tid, frame);
  if (place) thread_.on_code(*place);
  return place;
}

ThreadWalker::Outcome ThreadWalker::Step(const cairn_walk& walk,
                                         const CodePlace& place) {
  if (walk.is_32_bit) return StepByRule(walk, kKeepsFramePointer);
  const cairn_rule rule = rules_.RuleAt(place, [&] {
    // A caller whose return address is in a register leaves no trace.
    return (CAIRN_ARCH_PUSHED_BY_CALL != 0 || !walk.interrupted) &&
           OwnsFrameRecord(walk);
  });
  if (rule.kind == CAIRN_RULE_FRAMELESS_SWITCH) {
    return StepOverFramelessSwitch(walk);
  }
  if (rule.kind == CAIRN_RULE_NO_FRAME ||
      (place.is_generated() && rule.kind == CAIRN_RULE_STOP)) {
    return StepWithoutTables(walk, place);
  }
  return StepByRule(walk, rule);
}

ThreadWalker::Outcome ThreadWalker::StepByRule(const cairn_walk& walk,
                                               const cairn_rule& rule) {
  const auto read_code = [this](uint64_t address, uint64_t* bytes) {
    return ReadCode(address, bytes);
  };
  const auto find_rule = [&](uint64_t) { return &rule; };
  Outcome outcome{walk};
  outcome.stop = StepFrame(
      outcome.walk, {thread_.read_stack, read_code, find_rule}, outcome.frame);
  return outcome;
}

// The frame pointer may be left over from a caller, and following it would then
// skip frames unnoticed. So BPF is told to follow it only where that has been
// seen to give the true caller.
ThreadWalker::Outcome ThreadWalker::StepWithoutTables(const cairn_walk& walk,
                                                      const CodePlace& place) {
  const Outcome by_frame_pointer = StepByRule(walk, kKeepsFramePointer);
  if (by_frame_pointer.stop == CAIRN_STOP_UNKNOWN && OwnsFrameRecord(walk)) {
    // A JIT treats all of a function alike, so its neighbours go with it.
    rules_.Teach(place, kKeepsFramePointer,
                 place.is_generated() ? RuleLibrary::Reach::kBlock
                                      : RuleLibrary::Reach::kByte);
    return by_frame_pointer;
  }
  if (!place.is_generated()) return StepByRule(walk, kFrameIsUncertain);
  if (const auto by_size = StepOverKnownJit(walk, place)) return *by_size;

  const GeneratedCode::Derived derived = rules_.DeriveGenerated(place);
  if (derived.rule) {
    const Outcome by_code = StepByRule(walk, *derived.rule);
    if (by_code.LeadsWhere(by_frame_pointer)) {
      rules_.Teach(place, kKeepsFramePointer, RuleLibrary::Reach::kByte);
      return by_frame_pointer;
    }
    // A runtime without frame pointers also moves the stack pointer between its
    // own frames, in adapters. So a frame's size is trusted only in what native
    // code has called, such as a trampoline, and in a leaf without a frame.
    const std::optional<CodePlace> caller = LocateFrame(
        processes_, thread_.process, thread_.tid, FrameOf(by_code.walk));
    if (by_code.stop == CAIRN_STOP_UNKNOWN && caller &&
        (derived.rule->cfa_register == CAIRN_ARCH_FP ||
         (walk.interrupted &&
          derived.rule->fp_saved == CAIRN_SAVED_UNCHANGED) ||
         (!caller->is_generated() && !walk.fp_is_from_frame_record))) {
      return by_code;
    }
  }
  if (derived.uses >= kMostUncertainLooks) {
    rules_.Teach(place, kFrameIsUncertain, RuleLibrary::Reach::kByte);
  }
  return StepByRule(walk, kFrameIsUncertain);
}

// Around a call, such code may push a few more registers. The size is the one
// that leads to where its runtime has called through a pointer.
std::optional<ThreadWalker::Outcome> ThreadWalker::StepOverKnownJit(
    const cairn_walk& walk, const CodePlace& place) {
  constexpr int32_t kMostPushed = 80;
  for (const LoadedRuntime& runtime : thread_.runtimes) {
    const int32_t usual = runtime.build->jit_frame_size;
    for (int32_t size = usual; usual != 0 && size <= usual + kMostPushed;
         size += 8) {
      uint64_t word = 0;
      if (!thread_.read_stack(walk.sp + size, &word)) break;
      if (!runtime.Contains(RuntimeAddress(word)) || !FollowsIndirectCall(word))
        continue;
      const cairn_rule rule = {.kind = CAIRN_RULE_CFA,
                               .cfa_register = CAIRN_ARCH_SP,
                               .return_saved = CAIRN_SAVED_AT_CFA,
                               .base_saved = CAIRN_SAVED_UNKNOWN,
                               .cfa_offset = size + 8,
                               .return_offset = -8};
      rules_.Teach(place, rule,
                   size == usual ? RuleLibrary::Reach::kBlock
                                 : RuleLibrary::Reach::kByte);
      return StepByRule(walk, rule);
    }
  }
  return std::nullopt;
}

// If the record is an outer function's, the return address into that function
// lies between it and the stack pointer.
bool ThreadWalker::OwnsFrameRecord(const cairn_walk& walk) {
  const auto read_pointer = [&](uint64_t address, uint64_t& word) {
    const bool is_read = thread_.read_stack(address, &word);
    word &= ~walk.signature_mask;
    return is_read;
  };
  const auto is_code = [&](uint64_t word) {
    return thread_.process.memory.Find(RuntimeAddress(word)) != nullptr;
  };
  uint64_t recorded = 0;
  if (walk.fp - walk.sp > kLargestSearchedFrame ||
      (walk.sp | walk.fp) % 8 != 0 || !read_pointer(walk.fp + 8, recorded) ||
      !is_code(recorded)) {
    return false;
  }
  // Most code addresses there are left over from earlier calls. They can be
  // ruled out if the record's function is known to begin shortly before here.
  std::optional<uint64_t> entry;
  for (uint64_t address = walk.sp, word = 0; address < walk.fp; address += 8) {
    if (!read_pointer(address, word)) return false;
    if (!is_code(word)) continue;
    if (!entry && !walk.interrupted) entry = TargetOfCallBefore(recorded);
    if (!entry || walk.pc - *entry > kFurthestOwnEntry ||
        (word > *entry && word <= walk.pc)) {
      return false;
    }
  }
  return true;
}

// The frame pointer is the caller's, so the return address is at the bottom of
// the caller's frame. That is the word which returns from a call to a stack
// switch, into a function with a frame of just that size.
ThreadWalker::Outcome ThreadWalker::StepOverFramelessSwitch(
    const cairn_walk& walk) {
  Outcome outcome{walk, FrameOf(walk), CAIRN_STOP_AMBIGUOUS_FRAME};
  uint64_t outer_return = 0;
  if (walk.fp % 8 != 0 || !thread_.read_stack(walk.fp + 8, &outer_return)) {
    if (walk.fp != 0) outcome.stop = CAIRN_STOP_UNREADABLE_STACK;
    return outcome;
  }
  // Earlier calls leave such words too. The right one lies in the function that
  // the caller's own caller called.
  const std::optional<uint64_t> caller_entry = TargetOfCallBefore(outer_return);
  constexpr uint64_t kLongestSwitch = 512;
  for (uint64_t size = 8; size <= CAIRN_LARGEST_SWITCHING_FRAME; size += 8) {
    uint64_t word = 0;
    if (!thread_.read_stack(walk.fp - size, &word)) break;
    const std::optional<uint64_t> callee = TargetOfCallBefore(word);
    if (!callee || walk.pc - *callee > kLongestSwitch ||
        RuleOf(NativeFrame(word)).cfa_offset !=
            static_cast<int64_t>(size + 8)) {
      continue;
    }
    if (outcome.stop == CAIRN_STOP_UNKNOWN) {
      if (!caller_entry)
        return {walk, outcome.frame, CAIRN_STOP_AMBIGUOUS_FRAME};
      if (word - *caller_entry > outcome.walk.pc - *caller_entry) continue;
    }
    outcome.stop = CAIRN_STOP_UNKNOWN;
    outcome.walk.pc = word;
    outcome.walk.sp = walk.fp - size + 8;
    outcome.walk.base_slot = CAIRN_BASE_UNKNOWN;
    outcome.walk.interrupted = 0;
  }
  return outcome;
}

// Brings `registers` from the frame of `walk` to its caller's, and takes the
// step by them if no rule could.
void ThreadWalker::FollowAllRegisters(const cairn_walk& walk,
                                      const CodePlace& place,
                                      AllRegisters& registers,
                                      Outcome& outcome) {
  const bool needs_them = outcome.stop == CAIRN_STOP_RULE_NOT_LOADED;
  if (!needs_them && outcome.stop != CAIRN_STOP_UNKNOWN) return;
  bool has_missed = false;
  const auto read = [&](uint64_t address, uint64_t* word) {
    const bool is_read = thread_.read_stack(address, word);
    has_missed |= !is_read;
    return is_read;
  };
  cairn_walk& next = outcome.walk;
  const RuleLibrary::LoadedState* loaded = rules_.StateAt(place);
  if (loaded != nullptr) {
    registers = RegistersOfCaller(registers, loaded->state,
                                  place.address - loaded->address, read);
  } else if (next.signal_context != walk.signal_context) {
    for (size_t number = 0; number < registers.size(); ++number) {
      uint64_t word = 0;
      registers[number] = read(SignalSlot(next.signal_context, number), &word)
                              ? std::optional(word)
                              : std::nullopt;
    }
  } else if (needs_them || next.base_slot != walk.base_slot) {
    registers = {};  // Unless it was a stub that changes no register.
  }

  if (needs_them) {
    const std::optional<uint64_t> pc = registers[CAIRN_ARCH_PC];
    const std::optional<uint64_t> sp = registers[CAIRN_ARCH_SP];
    if (!pc || !sp) {
      outcome.stop = has_missed ? CAIRN_STOP_UNREADABLE_STACK
                                : CAIRN_STOP_UNSUPPORTED_RULE;
      return;
    }
    next = walk;
    next.pc = *pc & ~walk.signature_mask & ~CAIRN_FRAME_EXACT;
    next.sp = *sp;
    next.fp = registers[CAIRN_ARCH_FP].value_or(0);
    next.base_slot = CAIRN_BASE_UNKNOWN;
    next.fp_is_from_frame_record = next.arch_flags = 0;
    // Stack switches have the mark too, and an ordinary return address.
    const FrameState& state = loaded->state;
    next.interrupted =
        state.is_signal_frame && state.registers[state.return_register].kind !=
                                     FrameState::Place::Kind::kAtCfa;
    next.signal_context = 0;
    std::ranges::transform(registers, next.registers,
                           [](auto value) { return value.value_or(0); });
    outcome.stop = next.pc == walk.pc && next.sp == walk.sp
                       ? CAIRN_STOP_BAD_FRAME
                       : CAIRN_STOP_UNKNOWN;
  }
  registers[CAIRN_ARCH_PC] = next.pc;
  registers[CAIRN_ARCH_SP] = next.sp;
  registers[CAIRN_ARCH_FP] = next.fp;
}

// Code is not in a stack copy. Its file outlasts the process.
bool ThreadWalker::ReadCode(uint64_t address, uint64_t* bytes) {
  const std::optional<CodePlace> place = LocateFrame(
      processes_, thread_.process, thread_.tid, NativeFrame::At(address));
  return place && (live_(address, bytes) || rules_.ReadCode(*place, bytes));
}

bool ThreadWalker::FollowsIndirectCall(uint64_t address) {
  uint64_t bytes = 0;
  if (!ReadCode(address - sizeof(bytes), &bytes)) return false;
  return std::ranges::any_of(arch::kCallSizes, [&](size_t size) {
    const std::optional<arch::Instruction> call = arch::DecodeInstruction(
        {reinterpret_cast<const char*>(&bytes + 1) - size, size},
        address - size);
    return call && call->size == size &&
           call->flow == arch::Instruction::Flow::kIndirectCall;
  });
}

std::optional<uint64_t> ThreadWalker::TargetOfCallBefore(uint64_t address) {
  const uint64_t start = address - arch::kCallSizes[0];
  uint64_t bytes = 0;
  if (!ReadCode(start, &bytes)) return std::nullopt;
  const std::optional<arch::Instruction> call = arch::DecodeInstruction(
      {reinterpret_cast<const char*>(&bytes), arch::kCallSizes[0]}, start);
  return call && call->flow == arch::Instruction::Flow::kCall
             ? std::optional(call->target)
             : std::nullopt;
}

}  // namespace cairn
