#include "userspace/profile/merge.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "userspace/base/status_macros.h"
#include "userspace/profile/canonical.h"
#include "userspace/profile/frame_variant.h"

namespace cairn {
namespace {

// A total order, in which the names that tell more come later.
auto RankOfNames(const Profile& profile, const FrameNames& names) {
  const bool has_line = !names.lines.empty() && names.lines[0].line != 0;
  return std::tuple(names.lines.size(), has_line, profile.text(names.symbol),
                    names.offset_in_symbol, names.symbol_is_local,
                    SpellLines(profile, names));
}

bool SegmentIsBefore(const Segment& a, const Segment& b) {
  return std::tie(a.offset, a.size, a.address, a.executable) <
         std::tie(b.offset, b.size, b.address, b.executable);
}

void KeepLeastKnown(std::string& text, const std::string& other) {
  if (text.empty() || (!other.empty() && other < text)) text = other;
}

template <typename Key>
void Agree(absl::flat_hash_map<Key, uint32_t>& ids, Key key, uint32_t id) {
  uint32_t& agreed = ids.try_emplace(key, id).first->second;
  if (agreed != id) agreed = 0;
}

}  // namespace

absl::Status Merger::Add(Profile input) {
  SampleTotal total = total_;
  for (const Sample& sample : input.samples) RETURN_IF_ERROR(total.Add(sample));
  RETURN_IF_ERROR(info_.Add(input));
  total_ = total;

  RowCopier copier(input, sum_);
  // Modules and threads come in only when used: those of a JIT or an idle
  // process would otherwise pile up.
  std::vector<std::optional<ModuleId>> modules(input.modules.size());
  std::vector<std::optional<ThreadId>> threads(input.threads.size());
  std::vector<FrameId> frames;
  frames.reserve(input.frames.size());
  for (uint32_t i = 0; i < input.frames.size(); ++i) {
    Frame& frame = input.frames.Mutable(FrameId(i));
    const Module& module = input.modules[frame.module];
    if (module.kind == ModuleKind::kJit && !frame.names.lines.empty()) {
      PlaceByName(input, frame);
    } else {
      std::optional<ModuleId>& id = modules[frame.module.value()];
      if (!id) id = AddModule(module);
      frame.module = *id;
      frame.variant = copier.Copy(frame.variant);
    }
    const auto unnamed = [&] {
      return Frame{frame.module, frame.offset, frame.is_return_address,
                   frame.variant};
    };
    frames.push_back(sum_.frames.Insert(frame.key(), unnamed).first);
  }
  // In a loop of their own, the cache misses of several frames overlap.
  for (uint32_t i = 0; i < frames.size(); ++i) {
    KeepBetterNames(frames[i],
                    std::move(input.frames.Mutable(FrameId(i)).names), copier);
  }
  std::vector<StackId> stacks(input.stacks.size());
  for (uint32_t i = 1; i < stacks.size(); ++i) {
    const Stack& stack = input.stacks[StackId(i)];
    stacks[i] = sum_.stacks.Intern(
        {stacks[stack.parent.value()], frames[stack.frame.value()]});
  }
  for (Sample sample : input.samples) {
    std::optional<ThreadId>& thread = threads[sample.thread.value()];
    if (!thread) {
      thread = AddThread(copier.Copy(input.threads[sample.thread]), input.info);
    }
    sample.thread = *thread;
    sample.stack = stacks[sample.stack.value()];
    sum_.AddSample(sample);
  }
  return absl::OkStatus();
}

Profile Merger::Finish() && {
  sum_.info = info_.info();
  if (mode_ == MergeThreads::kByName) RestoreAgreedIds();
  return Canonical(std::exchange(sum_, {}));
}

ModuleId Merger::AddModule(const Module& module) {
  const ModuleId id = sum_.modules.Intern(module);
  Module& known = sum_.modules.Mutable(id);
  KeepLeastKnown(known.path, module.path);
  KeepLeastKnown(known.name_source, module.name_source);
  if (std::ranges::lexicographical_compare(known.segments, module.segments,
                                           SegmentIsBefore)) {
    known.segments = module.segments;
  }
  return id;
}

void Merger::KeepBetterNames(FrameId id, FrameNames names, RowCopier& copier) {
  FrameNames& known = sum_.frames.Mutable(id).names;
  names = copier.Copy(std::move(names), known);
  if (known != names && (known == FrameNames() ||
                         RankOfNames(sum_, known) < RankOfNames(sum_, names))) {
    known = std::move(names);
  }
}

// The address of JIT code means nothing outside its process.
void Merger::PlaceByName(const Profile& input, Frame& frame) {
  frame.module = AddModule({.kind = ModuleKind::kJit,
                            .path = "[jit]",
                            .name_source = "merged profiles"});
  frame.offset = FileOffset();
  frame.is_return_address = false;
  frame.variant = sum_.InternString(SpellLines(input, frame.names));
  frame.names.offset_in_symbol = 0;
}

ThreadId Merger::AddThread(Thread thread, const ProfileInfo& info) {
  if (mode_ == MergeThreads::kKeepApart) {
    std::map<std::string, std::string> labels = info.labels;
    for (const auto& [key, value] : std::exchange(thread.labels, {})) {
      labels[std::string(sum_.text(key))] = std::string(sum_.text(value));
    }
    for (const auto& [key, value] : labels) {
      thread.labels.emplace_back(sum_.InternString(key),
                                 sum_.InternString(value));
    }
    return sum_.threads.Intern(std::move(thread));
  }
  // With neither a name nor a pid, it would pass for no process at all.
  if (thread.pid != 0 && thread.process_name == StringId()) {
    thread.process_name = sum_.InternString("[unnamed]");
  }
  Agree(pid_of_process_, thread.process_name, std::exchange(thread.pid, 0));
  const uint32_t tid = std::exchange(thread.tid, 0);
  const ThreadId id = sum_.threads.Intern(std::move(thread));
  Agree(tid_of_thread_, id, tid);
  return id;
}

// The rows stay distinct, and so keep their numbers.
void Merger::RestoreAgreedIds() {
  for (Thread thread : std::exchange(sum_.threads, {})) {
    thread.pid = pid_of_process_[thread.process_name];
    if (thread.pid != 0) {
      thread.tid = tid_of_thread_[ThreadId(sum_.threads.size())];
    }
    sum_.threads.Intern(std::move(thread));
  }
}

}  // namespace cairn
