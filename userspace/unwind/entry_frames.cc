#include "userspace/unwind/entry_frames.h"

#include <new>

namespace cairn {
namespace {

cairn_rule_cache* NewRuleCache() {
  void* zeros = calloc(1, sizeof(cairn_rule_cache));
  if (zeros == nullptr) throw std::bad_alloc();
  return static_cast<cairn_rule_cache*>(zeros);
}

}  // namespace

EntryFrames::EntryFrames(ProcessTracker& processes, BinaryStore& binaries)
    : processes_(processes),
      cache_(NewRuleCache(), free),
      rules_(binaries, *cache_) {}

bool EntryFrames::Contains(Process& process, uint32_t tid, NativeFrame frame) {
  const std::optional<CodePlace> place =
      LocateFrame(processes_, process, tid, frame);
  if (!place) return false;
  if (rules_.is_exhausted()) rules_.Clear();
  const cairn_rule rule = rules_.RuleAt(*place);
  return rule.kind == CAIRN_RULE_STOP &&
         rule.stop_reason == CAIRN_STOP_COMPLETE;
}

}  // namespace cairn
