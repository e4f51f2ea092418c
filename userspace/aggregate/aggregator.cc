#include "userspace/aggregate/aggregator.h"

#include <algorithm>
#include <cstring>

#include "absl/base/optimization.h"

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

void Aggregator::Prefetch(const SampledTask& task) const {
  constexpr size_t kMostMappings = 64;
  const auto found = by_pid_.find(task.pid);
  if (found == by_pid_.end()) return;
  const SampledProcess& code = found->second;
  for (size_t i = 0; i < sizeof(code); i += ABSL_CACHELINE_SIZE) {
    __builtin_prefetch(reinterpret_cast<const char*>(&code) + i);
  }
  for (size_t i = 0; i < std::min(code.mappings.size(), kMostMappings);
       i += 2) {
    __builtin_prefetch(&code.mappings[i]);
  }
}

Sample Aggregator::Intern(const SampleEvent& event, Process* process,
                          UserStack user) {
  // Most of so many have ended.
  constexpr size_t kMostProcesses = 1 << 15;
  if (by_pid_.size() == kMostProcesses) by_pid_.clear();
  SampledProcess& code = by_pid_[event.task.pid];
  const std::optional<WaitEvent>& wait = event.wait;
  const int64_t time_ns = wait ? wait->start_ns : event.time_ns;
  // A waiting thread is in a call to the scheduler, unless it has never run.
  // A waker is in one to a tracepoint.
  const bool leaf_is_exact = wait ? wait->is_first : !event.woke;
  AddKernelFrames(event.kernel_frames, leaf_is_exact);
  if (process != nullptr) {
    AddUserFrames(event, *process, code, user);
  } else if (!user.frames.empty()) {
    AddUnknownFrame();
    user.stop_reason = CAIRN_STOP_MAPPINGS_LOST;
  }
  return {.thread = InternThread(event.task, code.last_thread),
          .stack = stack_.Finish(profile_),
          .kind = event.kind,
          .stop_reason = user.stop_reason,
          .cpu = wait ? kNoCpu : event.cpu,
          .time_ns = std::max<int64_t>(time_ns - start_ns_, 0),
          .weight = WeightOf(event, profile_.info)};
}

ThreadId Aggregator::InternThread(const SampledTask& task, KnownThread& last) {
  ThreadKey key = {uint64_t{task.pid} << 32 | task.tid, task.cgroup};
  std::memcpy(&key[2], task.process_name.data(), sizeof(TaskName));
  std::memcpy(&key[4], task.thread_name.data(), sizeof(TaskName));
  if (last && last->first == key) return last->second;
  const auto [known, is_new] = threads_.try_emplace(key);
  if (!is_new) return last.emplace(*known).second;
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

void Aggregator::AddUserFrames(const SampleEvent& event, Process& process,
                               SampledProcess& code, UserStack& user) {
  if (std::exchange(code.process_version, process.version) != process.version) {
    code.mappings.clear();
  }

  // Each goes below the native frame that was running it, or at the root if the
  // walk did not reach that.
  absl::Span<const RuntimeFrame> unplaced = event.runtime_frames;
  const auto add_runtime_frames = [&](size_t native_frame) {
    for (; !unplaced.empty() && unplaced[0].native_frame <= native_frame;
         unplaced.remove_prefix(1)) {
      stack_.Add(runtime_frames_.Intern(unplaced[0], profile_));
    }
  };
  const absl::Span<const NativeFrame> frames = user.frames;
  const PlacedCode* placed = nullptr;
  for (size_t i = 0; i < frames.size(); ++i) {
    const NativeFrame frame = frames[i];
    const RuntimeAddress address = frame.code();
    if (placed == nullptr || !placed->Contains(address)) {
      uint8_t& hint =
          code.hints[address.value() / CAIRN_PAGE_SIZE % code.hints.size()];
      if (hint < code.mappings.size() &&
          code.mappings[hint].Contains(address)) {
        placed = &code.mappings[hint];
      } else if (placed = Place(process, event.task.tid, code, address);
                 placed != nullptr) {
        hint = placed - code.mappings.data();
      } else {
        // An address outside the code is no frame, nor is any found from it.
        user = {frames.first(i), CAIRN_STOP_UNMAPPED_ADDRESS};
        if (i == 0) return AddUnknownFrame();
        break;
      }
    }
    add_runtime_frames(i);
    stack_.Add(placed->module,
               placed->offset + (frame.address() - placed->start),
               frame.is_return_address());
  }
  add_runtime_frames(SIZE_MAX);
}

const Aggregator::PlacedCode* Aggregator::Place(Process& process, uint32_t tid,
                                                SampledProcess& code,
                                                RuntimeAddress address) {
  std::vector<PlacedCode>& known = code.mappings;
  const auto next =
      std::ranges::upper_bound(known, address, {}, &PlacedCode::end);
  if (next != known.end() && next->Contains(address)) return &*next;
  const Mapping* mapping = process.memory.Find(address);
  if (mapping == nullptr) return nullptr;
  const std::shared_ptr<Binary>& binary =
      processes_.BinaryOf(process, tid, *mapping);
  // Generated code goes by its address.
  const FileOffset offset = binary->module.kind == ModuleKind::kJit
                                ? FileOffset(mapping->start.value())
                                : mapping->offset;
  return &*known.insert(
      next, {mapping->start, mapping->end, offset, ModuleOf(binary)});
}

ModuleId Aggregator::ModuleOf(const std::shared_ptr<Binary>& binary) {
  const auto [known, is_new] = user_modules_.try_emplace(binary);
  if (is_new) {
    binary->was_sampled = true;
    known->second = profile_.modules.Intern(binary->module);
    if (binary->coming_id.valid()) {
      unidentified_.emplace_back(known->second, binary.get());
    }
  }
  return known->second;
}

// In a batch, the cache misses of several samples overlap.
void Aggregator::Count(const Sample& sample) {
  constexpr size_t kBatch = 256;
  unsummed_.push_back(sample.WithoutTime());
  if (unsummed_.size() == kBatch) Sum();
}

void Aggregator::Sum() {
  for (const Sample& sample : unsummed_)
    profile_.samples.Prefetch(sample.key());
  for (const Sample& sample : unsummed_)
    profile_.samples.PrefetchValue(sample.key());
  for (const Sample& sample : unsummed_) profile_.AddSample(sample);
  unsummed_.clear();
}

void Aggregator::Settle() {
  Sum();
  for (const auto& [module, binary] : std::exchange(unidentified_, {})) {
    profile_.modules.Replace(module, binary->Identified());
  }
  for (const auto& [binary, module] : user_modules_) {
    Problem& problem = profile_.modules.Mutable(module).why_no_rules;
    problem = std::max(problem, binary->module.why_no_rules);
  }
}

// One frame for all such addresses, which mean nothing outside their process.
void Aggregator::AddUnknownFrame() {
  stack_.Add(profile_.modules.Intern({.path = "[unknown]"}), FileOffset(0),
             /*is_return_address=*/false);
}

void Aggregator::AddKernelFrames(absl::Span<const KernelFrame> frames,
                                 bool leaf_is_exact) {
  KernelLayout::Place previous{};
  ModuleId module;
  for (size_t i = 0; i < frames.size(); ++i) {
    const KernelLayout::Place place = kernel_.Locate(frames[i].value());
    if (place.module != previous.module) {
      const auto [known, is_new] = kernel_modules_.try_emplace(place.module);
      if (is_new) known->second = profile_.modules.Intern(*place.module);
      module = known->second;
    }
    const bool is_placed = place.offset != FileOffset(0);
    // With addresses hidden, one frame stands for the whole kernel stack.
    if (is_placed || place.module != previous.module ||
        place.offset != previous.offset) {
      stack_.Add(module, place.offset, (i > 0 || !leaf_is_exact) && is_placed);
    }
    previous = place;
  }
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
