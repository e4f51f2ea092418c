#include "userspace/runtimes/runtime_stacks.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "userspace/runtimes/native_runtime_walker.h"
#include "userspace/runtimes/taught_places.h"

namespace cairn {

// A runtime that no file tells of may be linked in without symbols.
bool RuntimeStacks::KnownProcess::NeedsSearching() const {
  if (loaded.mappings.empty()) return has_had_frames || !loaded.is_certain;
  return std::ranges::any_of(loaded.mappings, [](const LoadedRuntime& code) {
    return code.build->variants.any();
  });
}

bool RuntimeStacks::KnownProcess::Accepts(
    const cairn_runtime_stack& head) const {
  bool is_contradicted = false;
  for (const LoadedRuntime& code : loaded.mappings) {
    if (code.runtime->id() != head.runtime) continue;
    if (code.build->variants[head.variant]) return true;
    is_contradicted = true;
  }
  return !is_contradicted && RuntimeWithId(head.runtime) != nullptr;
}

bool RuntimeStacks::KnownProcess::WasInterpreting(NativeStack native) const {
  return std::ranges::any_of(loaded.mappings, [&](const LoadedRuntime& code) {
    return code.build->variants.any() &&
           std::ranges::any_of(native.frames, [&](NativeFrame frame) {
             return code.IsInLoop(frame.code());
           });
  });
}

void RuntimeStacks::Expect(Process& process) {
  TeachPrograms(builds_.Find(process, process.pid), tables_);
}

RuntimeStacks::KnownProcess& RuntimeStacks::Known(uint32_t pid,
                                                  uint64_t address_space) {
  auto found = by_pid_.find(pid);
  if (found == by_pid_.end() || found->second.address_space != address_space) {
    found = by_pid_
                .insert_or_assign(
                    pid, KnownProcess{address_space, DefinedFunctions(tables_)})
                .first;
  }
  return found->second;
}

RuntimeStacks::KnownProcess& RuntimeStacks::Examined(Process& process,
                                                     const SampledTask& task) {
  KnownProcess& known = Known(task.pid, task.address_space);
  if (known.samples_until_next_look > 0) {
    --known.samples_until_next_look;
  } else if (std::exchange(known.version, process.version) != process.version) {
    // A process that keeps mapping code must not cost a pass for each sample.
    constexpr size_t kMappingsPerSample = 512;
    known.samples_until_next_look =
        process.memory.by_end().size() / kMappingsPerSample;
    const bool was_native = !known.NeedsSearching();
    known.loaded = builds_.Find(process, task.tid);
    // BPF notices new code by its size, and may do so before the kernel has
    // reported it. The mark that we set then is wrong.
    if (was_native && known.NeedsSearching()) SetNativeMark(task.pid, 0);
    if (known.vm == nullptr) AttachToVm(known, task);
  }
  return known;
}

void RuntimeStacks::AttachToVm(KnownProcess& known, const SampledTask& task) {
  for (const LoadedRuntime& code : known.loaded.mappings) {
    if (!code.build->attach) continue;
    known.vm = std::make_unique<VmProcess>(
        host_, task, code, [this, file = code.file](const std::string& why) {
          builds_.Refuse(*file, why);
        });
    return;
  }
}

const VmProcess* RuntimeStacks::Revise(const Process& process) {
  const auto found = by_pid_.find(process.pid);
  VmProcess* vm = found == by_pid_.end() ? nullptr : found->second.vm.get();
  return vm != nullptr && vm->Revise(process.memory) ? vm : nullptr;
}

void RuntimeStacks::SetNativeMark(uint32_t pid, uint64_t mark) {
  std::atomic_ref(tables_.native_marks[pid % CAIRN_NATIVE_MARKS])
      .store(mark, std::memory_order_relaxed);
}

void RuntimeStacks::Define(const Definition& definition) {
  if (definition.key == 0) {
    // Reading a name maps its pages, so that BPF finds them next time.
    std::array<char, CAIRN_LONGEST_NAME> unused;
    host_.proc.ReadMemory(definition.pid, definition.absent_name, unused.data(),
                          unused.size());
  } else if (const Runtime* runtime = RuntimeWithId(definition.runtime)) {
    Known(definition.pid, definition.address_space)
        .functions.Add(definition.key, NewFunctionId(),
                       runtime->Decode(definition));
  }
}

RuntimeStacks::Result RuntimeStacks::Resolve(Process& process,
                                             const SampledTask& task,
                                             const RuntimeStack& stack,
                                             NativeStack native) {
  KnownProcess& known = Examined(process, task);
  known.has_had_frames |= !stack.frames.empty();
  if (stack.head.code_mark != 0 && known.version == process.version &&
      !known.NeedsSearching()) {
    SetNativeMark(task.pid, stack.head.code_mark);
  }
  if (known.vm != nullptr && !stack.vm_frames.empty()) {
    const std::optional<Counter> outcome =
        known.vm->Name(task.tid, stack.vm_frames, native, frames_);
    return {frames_, outcome};
  }
  TeachProcess(known.loaded, task, tables_);
  if (stack.head.outcome == CAIRN_RUNTIME_NOT_FOUND) {
    TeachPrograms(known.loaded, tables_);
    if (known.WasInterpreting(native))
      return {.outcome = Counter::kLanguageBroken};
  }
  if (!known.Accepts(stack.head)) return {};
  if (stack.head.outcome == CAIRN_RUNTIME_BROKEN) {
    return {.outcome = Counter::kLanguageBroken};
  }
  if (stack.frames.empty()) return {};
  const absl::Span<const uint32_t> places =
      known.interleaver.Place(stack, native, known.loaded.mappings);
  if (places.empty()) return {.outcome = Counter::kLanguageUnplaced};
  return Name(known, stack, places);
}

RuntimeStacks::Result RuntimeStacks::Name(KnownProcess& known,
                                          const RuntimeStack& stack,
                                          absl::Span<const uint32_t> places) {
  const absl::string_view module =
      RuntimeWithId(stack.head.runtime)->module_path();
  const absl::Span<const cairn_runtime_frame> frames =
      stack.frames.last(places.size());
  Counter outcome = stack.head.was_mended || frames.size() < stack.frames.size()
                        ? Counter::kLanguageMended
                        : Counter::kLanguageWhole;
  frames_.clear();
  for (size_t i = 0; i < frames.size(); ++i) {
    const DefinedFunctions::Entry* entry = known.functions.Use(frames[i].key);
    if (entry == nullptr) {
      frames_.push_back({.runtime = module,
                         .function = "[unknown]",
                         .native_frame = places[i]});
      outcome = Counter::kLanguageUnnamed;
      continue;
    }
    const RuntimeFunction& function = entry->function;
    frames_.push_back(
        {module, function.name, function.file, function.first_line,
         function.LineAt(static_cast<int32_t>(frames[i].position)), places[i],
         entry->id});
  }
  if (stack.head.outcome == CAIRN_RUNTIME_TRUNCATED) {
    frames_.push_back({.runtime = module,
                       .function = "[truncated]",
                       .native_frame = places.back()});
    outcome = Counter::kLanguageTruncated;
  }
  return {frames_, outcome};
}

RuntimeStack RuntimeStacks::WalkSleeper(
    Process& process, const SampleEvent& event,
    std::vector<cairn_runtime_frame>& frames) {
  KnownProcess& known = Examined(process, event.task);
  if (!known.NeedsSearching()) return {};
  const auto read = [&](uint64_t address, void* to, size_t size) {
    return host_.proc.ReadMemory(event.task.tid, address, to, size) == size;
  };
  const auto is_defined = [&](uint64_t key) {
    return known.functions.Use(key) != nullptr;
  };
  const auto define = [&](Definition definition) {
    definition.pid = event.task.pid;
    definition.address_space = event.task.address_space;
    Define(definition);
  };
  return WalkRuntime({event.thread_pointer, event.sleeper->sp, read, is_defined,
                      define, event.task.tid, PlaceInProcess(known.loaded)},
                     max_depth_, frames);
}

void RuntimeStacks::Sweep() {
  builds_.Sweep();
  for (auto& [pid, known] : by_pid_) known.functions.Sweep();
}

}  // namespace cairn
