#include "userspace/runtimes/interleave.h"

#include <algorithm>
#include <optional>

namespace cairn {
namespace {

// A greater distance between two stack pointers is a switch of stacks.
constexpr uint32_t kLargestFrame = 1 << 20;

// 0 if it is not known, as for the outermost frame.
uint32_t FrameSize(absl::Span<const uint32_t> stack_pointers, size_t i) {
  if (i + 1 >= stack_pointers.size()) return 0;
  const uint32_t size = stack_pointers[i + 1] - stack_pointers[i];
  return size <= kLargestFrame ? size : 0;
}

std::optional<uint32_t> FrameThatHolds(
    uint32_t anchor, uint32_t first,
    absl::Span<const uint32_t> stack_pointers) {
  for (uint32_t i = first; i < stack_pointers.size(); ++i) {
    if (anchor - stack_pointers[i] < FrameSize(stack_pointers, i)) return i;
  }
  return std::nullopt;
}

bool IsGenerated(NativeStack native, size_t i) {
  if (native.memory == nullptr) return false;
  const Mapping* mapping = native.memory->Find(native.frames[i].code());
  if (mapping == nullptr || mapping->file == nullptr) return mapping != nullptr;
  const Binary* binary = mapping->file->binary.get();
  return binary != nullptr && binary->module.kind == ModuleKind::kJit;
}

bool EndsGroup(const cairn_runtime_frame& frame) {
  return frame.anchor != CAIRN_GROUP_GOES_ON &&
         frame.anchor != CAIRN_BUILT_IN_FRAME;
}

bool HasAnchor(const cairn_runtime_frame& frame) {
  return frame.anchor == cairn_anchor_at(frame.anchor);
}

}  // namespace

absl::Span<const uint32_t> Interleaver::Place(
    const RuntimeStack& stack, NativeStack native,
    absl::Span<const LoadedRuntime> code) {
  const absl::Span<const uint32_t> stack_pointers =
      stack.stack_pointers.subspan(0, native.frames.size());
  absl::Span<const cairn_runtime_frame> frames = stack.frames;
  if (!std::ranges::all_of(frames.last(1), HasAnchor)) {
    frames.remove_prefix(FindLoops(stack, native, code));
  }
  places_.clear();
  uint32_t place = 0;
  for (size_t i = 0; i < frames.size(); ++i) {
    const cairn_runtime_frame& frame = frames[i];
    if (frame.anchor == CAIRN_ANCHOR_ON_OTHER_STACK) {
      places_.resize(frames.size(), native.frames.size());
      break;
    }
    // The depth limit may have cut the last group short of its anchor.
    const bool is_cut = !EndsGroup(frame);
    if (is_cut && i + 1 < frames.size()) continue;
    std::optional<uint32_t> found;
    if (HasAnchor(frame)) {
      found = FrameThatHolds(frame.anchor, place, stack_pointers);
    } else if (const auto loop =
                   std::ranges::lower_bound(loops_, place + !places_.empty());
               loop != loops_.end()) {
      found = *loop;
    }
    if (!found && native.is_complete && !is_cut) return {};
    place = found.value_or(native.frames.size());
    places_.resize(i + 1, place);
  }
  PlaceBuiltIns(frames, native, code);
  return places_;
}

// Each moves from its group's loop to the caller of its C function. How far
// that reaches is not known, but it is the first to be called from its
// neighbourhood.
void Interleaver::PlaceBuiltIns(absl::Span<const cairn_runtime_frame> frames,
                                NativeStack native,
                                absl::Span<const LoadedRuntime> code) {
  constexpr uint32_t kLargestBuiltIn = 4096;
  const auto is_call_of = [&](uint32_t function, size_t caller) {
    const uint32_t callee = native.frames[caller - 1].code().value();
    return callee - function < kLargestBuiltIn &&
           (IsGenerated(native, caller) ||
            std::ranges::any_of(
                code,
                [&](const LoadedRuntime& runtime) {
                  return runtime.Contains(native.frames[caller].code());
                }));
  };
  if (native.frames.empty()) return;
  for (size_t first = 0; first < frames.size(); ++first) {
    size_t end = first;
    while (end < frames.size() && frames[end].anchor == CAIRN_BUILT_IN_FRAME)
      ++end;
    if (end == first) continue;
    // They have called each other, from `end` down to `first`.
    const size_t lowest = first == 0 ? 1 : places_[first - 1] + 2;
    uint32_t place = places_[first];
    size_t highest = std::min<size_t>(place, native.frames.size() - 1);
    for (size_t i = end; i-- > first;) {
      size_t caller = highest;
      while (caller >= lowest && !is_call_of(frames[i].position, caller))
        --caller;
      if (caller >= lowest) {
        place = caller;
        highest = caller - 1;
      }
      places_[i] = place;
    }
    first = end;
  }
}

// Nothing marks a loop that only goes on with its caller's frames, but little
// lies between the two.
void Interleaver::DropReentries(size_t groups) {
  constexpr uint32_t kFarthestReentry = 3;
  for (uint32_t distance = 1; distance <= kFarthestReentry; ++distance) {
    size_t excess = loops_.size() - std::min(groups, loops_.size());
    size_t kept = 0;
    for (size_t i = 0; i < loops_.size(); ++i) {
      if (excess > 0 && i + 1 < loops_.size() &&
          loops_[i + 1] - loops_[i] == distance) {
        --excess;
      } else {
        loops_[kept++] = loops_[i];
      }
    }
    loops_.resize(kept);
  }
}

size_t Interleaver::FindLoops(const RuntimeStack& stack, NativeStack native,
                              absl::Span<const LoadedRuntime> code) {
  const auto find = [&](auto is_loop) {
    loops_.clear();
    for (uint32_t i = 0; i < native.frames.size(); ++i) {
      if (std::ranges::any_of(code, [&](const LoadedRuntime& runtime) {
            return is_loop(runtime, i);
          })) {
        loops_.push_back(i);
      }
    }
  };
  const auto has_symbol = [&](const LoadedRuntime& runtime, uint32_t i) {
    return runtime.IsInLoop(native.frames[i].code());
  };
  find(has_symbol);
  if (!loops_.empty() && loops_.back() != 0) {
    loop_frame_size_ = std::max(loop_frame_size_,
                                FrameSize(stack.stack_pointers, loops_.back()));
  }
  if (!native.is_complete || stack.head.outcome != CAIRN_RUNTIME_WHOLE)
    return 0;

  const size_t groups = std::ranges::count(stack.frames, CAIRN_ANCHOR_NOT_KNOWN,
                                           &cairn_runtime_frame::anchor);
  if (std::ranges::any_of(code, [](const LoadedRuntime& runtime) {
        return runtime.build->loop_reenters;
      })) {
    DropReentries(groups);
  }
  // A call that is just beginning or ending may have only its native frame.
  if (loops_.size() == groups + 1) loops_.erase(loops_.begin());
  if (loops_.size() >= groups) return 0;
  const bool lacks_one = loops_.size() + 1 == groups;
  find([&](const LoadedRuntime& runtime, uint32_t i) {
    return has_symbol(runtime, i) ||
           (runtime.build->loop_jumps_to_jit && IsGenerated(native, i));
  });
  // Compiled patterns are generated code too, but call nothing.
  if (loops_.size() == groups + 1) loops_.erase(loops_.begin());
  if (loops_.size() == groups) return 0;
  // Compilers move rarely run code out of its function's symbol. It still has
  // the function's frame.
  find([&](const LoadedRuntime& runtime, uint32_t i) {
    return has_symbol(runtime, i) ||
           (loop_frame_size_ != 0 &&
            runtime.Contains(native.frames[i].code()) &&
            FrameSize(stack.stack_pointers, i) == loop_frame_size_);
  });
  if (loops_.size() == groups) return 0;
  // A call that is beginning may also have only the runtime's frame.
  if (lacks_one && stack.frames[0].anchor == CAIRN_ANCHOR_NOT_KNOWN) {
    find(has_symbol);
    return 1;
  }
  loops_.clear();
  return 0;
}

}  // namespace cairn
