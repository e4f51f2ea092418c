#include "userspace/profile/merge/merge.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "userspace/base/status_macros.h"
#include "userspace/profile/frame_variant.h"
#include "userspace/profile/merge/canonical.h"
#include "userspace/profile/merge/module_copies.h"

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

// `known` and `other` are one module.
void LearnOfModule(Module& known, const Module& other) {
  KeepLeastKnown(known.path, other.path);
  KeepLeastKnown(known.name_source, other.name_source);
  if (std::ranges::lexicographical_compare(known.segments, other.segments,
                                           SegmentIsBefore)) {
    known.segments = other.segments;
  }
  known.fingerprint.Learn(other.fingerprint);
  known.why_no_rules = std::max(known.why_no_rules, other.why_no_rules);
  known.why_no_names = std::max(known.why_no_names, other.why_no_names);
}

void KeepBetter(const Profile& profile, FrameNames& known, FrameNames names) {
  if (known != names &&
      (known == FrameNames() ||
       RankOfNames(profile, known) < RankOfNames(profile, names))) {
    known = std::move(names);
  }
}

// Bazel gives this ID to every Go program, and a profile without fingerprints,
// such as a pprof file, has nothing else to tell them apart by.
bool IsAnyGoProgram(const Module& module) {
  return module.build_id.bytes == "redacted" && module.fingerprint.code == 0;
}

template <typename Key>
void Agree(absl::flat_hash_map<Key, uint32_t>& ids, Key key, uint32_t id) {
  uint32_t& agreed = ids.try_emplace(key, id).first->second;
  if (agreed != id) agreed = 0;
}

}  // namespace

void JoinCopiesOfBuilds(Profile& profile) {
  const std::vector<ModuleId> firsts = FirstCopies(profile);
  std::vector<Module> joined(profile.modules.begin(), profile.modules.end());
  bool has_copies = false;
  for (uint32_t i = 0; i < firsts.size(); ++i) {
    if (firsts[i] == ModuleId(i)) continue;
    has_copies = true;
    LearnOfModule(joined[firsts[i].value()], joined[i]);
  }
  if (!has_copies) return;

  profile.modules = {};
  std::vector<ModuleId> modules;
  modules.reserve(firsts.size());
  for (const ModuleId first : firsts) {
    modules.push_back(profile.modules.Intern(joined[first.value()]));
  }
  std::vector<FrameId> frames;
  frames.reserve(profile.frames.size());
  for (Frame frame : std::exchange(profile.frames, {})) {
    frame.module = modules[frame.module.value()];
    frames.push_back(profile.frames.Intern(frame));
    KeepBetter(profile, profile.frames.Mutable(frames.back()).names,
               std::move(frame.names));
  }
  const auto old_stacks = std::exchange(profile.stacks, {});
  std::vector<StackId> stacks(old_stacks.size());
  for (uint32_t i = 1; i < stacks.size(); ++i) {
    const Stack& stack = old_stacks[StackId(i)];
    stacks[i] = profile.stacks.Intern(
        {stacks[stack.parent.value()], frames[stack.frame.value()]});
  }
  for (Sample sample : std::exchange(profile.samples, {})) {
    sample.MapStacks([&](StackId id) { return stacks[id.value()]; });
    profile.AddSample(sample);
  }
}

absl::Status Merger::Add(Profile input) {
  SampleTotal total = total_;
  for (const Sample& sample : input.samples) RETURN_IF_ERROR(total.Add(sample));
  TypeMerger types = types_;
  ASSIGN_OR_RETURN(const TypeMerger::NewKinds kinds, types.Add(input));
  RETURN_IF_ERROR(info_.Add(input));
  total_ = total;
  types_ = std::move(types);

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
      frame.variant = IsAnyGoProgram(module) && !frame.names.lines.empty()
                          ? sum_.InternString(SpellLines(input, frame.names))
                          : copier.Copy(frame.variant);
    }
    const auto unnamed = [&] {
      return Frame{frame.module, frame.offset, frame.is_return_address,
                   frame.variant};
    };
    frames.push_back(sum_.frames.Insert(frame.key(), unnamed).first);
  }
  // In a loop of their own, the cache misses of several frames overlap.
  for (uint32_t i = 0; i < frames.size(); ++i) {
    const FrameNames& names = input.frames[FrameId(i)].names;
    FrameNames& known = sum_.frames.Mutable(frames[i]).names;
    if (!copier.CopyEquals(names, known)) {
      KeepBetter(sum_, known, copier.Copy(names));
    }
  }
  std::vector<StackId> stacks(input.stacks.size());
  for (uint32_t i = 1; i < stacks.size(); ++i) {
    const Stack& stack = input.stacks[StackId(i)];
    stacks[i] = sum_.stacks.Intern(
        {stacks[stack.parent.value()], frames[stack.frame.value()]});
  }
  for (Sample sample : input.samples) {
    sample.MapThreads([&](ThreadId id) {
      std::optional<ThreadId>& thread = threads[id.value()];
      if (!thread)
        thread = AddThread(copier.Copy(input.threads[id]), input.info);
      return *thread;
    });
    sample.MapStacks([&](StackId id) { return stacks[id.value()]; });
    sample.kind = kinds[static_cast<size_t>(sample.kind)];
    sum_.AddSample(sample);
  }
  return absl::OkStatus();
}

Profile Merger::Finish() && {
  sum_.info = info_.info();
  std::move(types_).Finish(sum_);
  if (mode_ == MergeThreads::kByName) RestoreAgreedIds();
  JoinCopiesOfBuilds(sum_);
  return Canonical(std::exchange(sum_, {}));
}

ModuleId Merger::AddModule(const Module& module) {
  const ModuleId id = sum_.modules.Intern(module);
  LearnOfModule(sum_.modules.Mutable(id), module);
  return id;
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
