#include "userspace/recorder/waker_matcher.h"

namespace cairn {

WakerMatcher::Wait& WakerMatcher::Reach(uint32_t tid, uint64_t number) {
  Wait& wait = by_tid_[tid];
  if (wait.number != number) {
    StoreParts(wait);
    wait = {number};
  }
  wait.idle_sweeps = 0;
  return wait;
}

void WakerMatcher::AddWaker(const Sample& waker, const WakeUpEvent& woke) {
  Wait& wait = Reach(woke.tid, woke.number);
  wait.waker = waker;
  StoreParts(wait);
}

void WakerMatcher::AddWait(const Sample& sample, uint32_t tid,
                           const WaitEvent& event) {
  Wait& wait = Reach(tid, event.number);
  Sample* last = wait.parts.empty() ? nullptr : &wait.parts.back();
  if (last != nullptr &&
      last->WithoutTime().key() == sample.WithoutTime().key()) {
    last->count += sample.count;
    last->weight += sample.weight;
  } else {
    wait.parts.push_back(sample);
  }
  if (wait.waker || !event.goes_on || sample.kind != SampleKind::kBlocked)
    StoreParts(wait);
}

void WakerMatcher::StoreParts(Wait& wait) {
  for (Sample& part : wait.parts) {
    if (wait.waker) {
      part.waker = wait.waker->thread;
      part.waker_stack = wait.waker->stack;
      part.waker_stop_reason = wait.waker->stop_reason;
    }
    store_(part);
  }
  wait.parts.clear();
}

void WakerMatcher::Sweep() {
  // A thread that has been woken may wait long for a CPU.
  constexpr int kMostIdleSweeps = 10;
  absl::erase_if(by_tid_, [](auto& entry) {
    Wait& wait = entry.second;
    return wait.parts.empty() && ++wait.idle_sweeps > kMostIdleSweeps;
  });
}

void WakerMatcher::Finish() {
  for (auto& [tid, wait] : by_tid_) StoreParts(wait);
}

}  // namespace cairn
