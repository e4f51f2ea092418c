#include "userspace/unwind/walk/native_walker.h"

#include "bpf/unwind/walker.h"

CAIRN_INLINE bool cairn_read_word(cairn_walk_env* env, uint64_t address,
                                  uint64_t* word) {
  return env->read_word(address, word);
}

CAIRN_INLINE bool cairn_read_code(cairn_walk_env* env, uint64_t address,
                                  uint64_t* bytes) {
  return env->read_code(address, bytes);
}

CAIRN_INLINE const cairn_rule* cairn_find_rule(cairn_walk_env* env,
                                               uint64_t address) {
  return env->find_rule(address);
}

namespace cairn {

cairn_stop_reason WalkStack(cairn_walk walk, cairn_walk_env env, bool use_rules,
                            size_t max_depth, std::vector<NativeFrame>& frames,
                            std::vector<uint32_t>* stack_pointers) {
  while (frames.size() < max_depth) {
    cairn_undo_return_probe(&walk);
    if (stack_pointers != nullptr) stack_pointers->push_back(walk.sp);
    uint64_t word = 0;
    const int stop = cairn_step(&env, &walk, use_rules, &word);
    frames.emplace_back(word);
    if (stop != CAIRN_STEPPED) return static_cast<cairn_stop_reason>(stop);
  }
  return CAIRN_STOP_DEPTH_LIMIT;
}

cairn_stop_reason StepFrame(cairn_walk& walk, cairn_walk_env env,
                            NativeFrame& frame) {
  uint64_t word = 0;
  const int stop = cairn_step(&env, &walk, /*use_rules=*/true, &word);
  frame = NativeFrame(word);
  return static_cast<cairn_stop_reason>(stop);
}

void UndoReturnProbe(cairn_walk& walk) { cairn_undo_return_probe(&walk); }

uint64_t SignalSlot(uint64_t signal_context, uint64_t number) {
  return cairn_arch_signal_slot(signal_context, number);
}

}  // namespace cairn
