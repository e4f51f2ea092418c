#include "userspace/aggregate/aggregator.h"

#include <algorithm>
#include <cstring>

namespace cairn {
namespace {

absl::string_view TextOf(const TaskName& name) {
  return {name.data(), strnlen(name.data(), name.size())};
}

// Some kernels add the timer ticks that a sample missed to its period. At a
// fixed rate, a profile's numbers are to be plain counts of samples.
uint64_t WeightOf(const SampleEvent& event, const ProfileInfo& info) {
  return RowOf(event.kind).weight == Weight::kEvents && info.period != 0
             ? info.period
             : event.weight;
}

}  // namespace

Aggregator::Aggregator(ProcessTracker& processes, KernelLayout& kernel,
                       int64_t start_ns, ThreadLabeler labeler)
    : processes_(processes),
      kernel_(kernel),
      start_ns_(start_ns),
      labeler_(std::move(labeler)) {}

Sample Aggregator::Intern(const SampleEvent& event, Process* process,
                          UserStack user) {
  StackId stack;
  if (process != nullptr) {
    stack = InternUserStack(event, *process, user);
  } else if (!user.frames.empty()) {
    stack = UnknownStack();
    user.stop_reason = CAIRN_STOP_MAPPINGS_LOST;
  }
  const std::optional<WaitEvent>& wait = event.wait;
  const int64_t time_ns = wait ? wait->start_ns : event.time_ns;
  // A waiting thread is in a call to the scheduler, unless it has never run.
  const bool leaf_is_exact = !wait || wait->is_first;
  return {.thread = InternThread(event.task),
          .stack = AddKernelFrames(stack, event.kernel_frames, leaf_is_exact),
          .kind = event.kind,
          .stop_reason = user.stop_reason,
          .cpu = wait ? kNoCpu : event.cpu,
          .time_ns = std::max<int64_t>(time_ns - start_ns_, 0),
          .weight = WeightOf(event, profile_.info)};
}

ThreadId Aggregator::InternThread(const SampledTask& task) {
  std::array<uint64_t, 6> key = {uint64_t{task.pid} << 32 | task.tid,
                                 task.cgroup};
  std::memcpy(&key[2], task.process_name.data(), sizeof(TaskName));
  std::memcpy(&key[4], task.thread_name.data(), sizeof(TaskName));
  const auto [known, is_new] = threads_.try_emplace(key);
  if (!is_new) return known->second;
  Thread thread{task.pid, task.tid,
                profile_.InternString(TextOf(task.process_name)),
                profile_.InternString(TextOf(task.thread_name))};
  if (labeler_) {
    for (const auto& [name, value] : labeler_(task)) {
      thread.labels.emplace_back(profile_.InternString(name),
                                 profile_.InternString(value));
    }
  }
  return known->second = profile_.threads.Intern(std::move(thread));
}

StackId Aggregator::InternUserStack(const SampleEvent& event, Process& process,
                                    UserStack& user) {
  if (event.cpu >= recent_by_cpu_.size()) recent_by_cpu_.resize(event.cpu + 1);
  RecentStack& recent = recent_by_cpu_[event.cpu];
  size_t shared = 0;
  // The same native frames may have been running other functions of a runtime.
  absl::Span<const RuntimeFrame> unplaced = event.runtime_frames;
  const uint64_t version = unplaced.empty() ? process.version : 0;
  if (std::exchange(recent.process_version, version) == version &&
      version != 0) {
    const size_t most = std::min(recent.frames.size(), user.frames.size());
    while (shared < most && recent.frames[shared].first ==
                                user.frames[user.frames.size() - 1 - shared]) {
      ++shared;
    }
  }
  recent.frames.erase(recent.frames.begin() + shared, recent.frames.end());

  // An address outside the code is no frame, and nor is anything found from it.
  const Mapping* mapping = nullptr;
  for (size_t i = 0; i < user.frames.size() - shared; ++i) {
    const RuntimeAddress code = user.frames[i].code();
    if (mapping == nullptr || !mapping->Contains(code)) {
      mapping = process.memory.Find(code);
    }
    if (mapping != nullptr) continue;
    user = {user.frames.first(i), CAIRN_STOP_UNMAPPED_ADDRESS};
    recent.frames.clear();
    if (i == 0) return UnknownStack();
    break;
  }

  StackId stack =
      recent.frames.empty() ? StackId() : recent.frames.back().second;
  // Each goes below the native frame that was running it, or at the root if the
  // walk did not reach that.
  const auto add_runtime_frames = [&](size_t native_frame) {
    for (; !unplaced.empty() && unplaced.back().native_frame >= native_frame;
         unplaced.remove_suffix(1)) {
      stack = profile_.stacks.Intern(
          {stack, runtime_frames_.Intern(unplaced.back(), profile_)});
    }
  };
  add_runtime_frames(user.frames.size());
  ResolvedMapping resolved;
  for (size_t i = user.frames.size() - recent.frames.size(); i-- > 0;) {
    const NativeFrame frame = user.frames[i];
    const RuntimeAddress code = frame.code();
    if (resolved.mapping == nullptr || !resolved.mapping->Contains(code)) {
      resolved = Resolve(process, event.task.tid, *process.memory.Find(code));
    }
    const RuntimeAddress address = frame.address();
    const FrameId id = profile_.frames.Intern(
        {resolved.module,
         resolved.is_jit ? FileOffset(address.value())
                         : resolved.mapping->OffsetOf(address),
         frame.is_return_address()});
    stack = profile_.stacks.Intern({stack, id});
    recent.frames.emplace_back(frame, stack);
    add_runtime_frames(i);
  }
  return stack;
}

Aggregator::ResolvedMapping Aggregator::Resolve(Process& process, uint32_t tid,
                                                const Mapping& mapping) {
  const std::shared_ptr<Binary>& binary =
      processes_.BinaryOf(process, tid, mapping);
  const auto [known, is_new] = user_modules_.try_emplace(binary);
  if (is_new) {
    binary->was_sampled = true;
    known->second = profile_.modules.Intern(binary->module);
    if (binary->coming_id.valid()) {
      unidentified_.emplace_back(known->second, binary.get());
    }
  }
  return {&mapping, known->second, binary->module.kind == ModuleKind::kJit};
}

void Aggregator::UpdateModules() {
  for (const auto& [module, binary] : std::exchange(unidentified_, {})) {
    profile_.modules.Replace(module, binary->Identified());
  }
  for (const auto& [binary, module] : user_modules_) {
    Problem& problem = profile_.modules.Mutable(module).why_no_rules;
    problem = std::max(problem, binary->module.why_no_rules);
  }
}

// One frame for all such addresses, which mean nothing outside their process.
StackId Aggregator::UnknownStack() {
  const ModuleId unknown = profile_.modules.Intern({.path = "[unknown]"});
  return profile_.stacks.Intern({StackId(), profile_.frames.Intern({unknown})});
}

StackId Aggregator::AddKernelFrames(StackId stack,
                                    absl::Span<const KernelFrame> frames,
                                    bool leaf_is_exact) {
  FrameId previous(UINT32_MAX);
  for (size_t i = frames.size(); i-- > 0;) {
    const KernelLayout::Place place = kernel_.Locate(frames[i].value());
    const auto [known, is_new] = kernel_modules_.try_emplace(place.module);
    if (is_new) known->second = profile_.modules.Intern(*place.module);
    const bool is_placed = place.offset != FileOffset(0);
    const FrameId frame = profile_.frames.Intern(
        {known->second, place.offset, (i > 0 || !leaf_is_exact) && is_placed});
    // With addresses hidden, one frame stands for the whole kernel stack.
    if (is_placed || frame != previous) {
      stack = profile_.stacks.Intern({stack, frame});
    }
    previous = frame;
  }
  return stack;
}

ModuleOrigins Aggregator::Origins() const {
  ModuleOrigins origins(profile_.modules.size());
  std::multimap<absl::string_view, const Binary*> with_symbols;  // By build ID.
  for (const auto& [binary, module] : user_modules_) {
    ModuleOrigin& origin = origins[module.value()];
    if (origin.file == nullptr) origin = binary->origin;
    if (binary->module.fingerprint.symbol_count != 0) {
      with_symbols.emplace(binary->module.build_id.bytes, binary.get());
    }
  }
  for (const auto& [binary, module] : user_modules_) {
    const Module& own = binary->module;
    for (auto [other, end] = with_symbols.equal_range(own.build_id.bytes);
         other != end; ++other) {
      const Module& copy = other->second->module;
      if (copy.fingerprint.symbol_count > own.fingerprint.symbol_count &&
          own.fingerprint.AgreesWith(copy.fingerprint)) {
        origins[module.value()].unstripped_copies.emplace_back(
            copy.path, other->second->origin.file);
      }
    }
  }
  return origins;
}

}  // namespace cairn
