#ifndef CAIRN_USERSPACE_PROFILE_PROFILE_H_
#define CAIRN_USERSPACE_PROFILE_PROFILE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/profile/entities.h"
#include "userspace/profile/intern_table.h"
#include "userspace/profile/module.h"
#include "userspace/profile/stack_table.h"

namespace cairn {

// What holds for a profile as a whole.
struct ProfileInfo {
  int64_t start_unix_ns = 0;
  int64_t duration_ns = 0;
  std::string event = "cpu-clock";
  std::string event_unit = "nanoseconds";  // Or "count".
  uint64_t period = 0;  // The usual weight of one CPU sample; 0 if not known.
  // How it was made: "host", "kernel", "arch", "command", "unwind" and so on.
  std::map<std::string, std::string> properties;
  // Labels of every sample, beside its thread's.
  std::map<std::string, std::string> labels;
  // Samples that were taken and not stored, by cause.
  std::map<std::string, uint64_t> lost;
  // Other totals that add up in a merge, such as "taken" and "stack_copies".
  std::map<std::string, uint64_t> counters;

  bool operator==(const ProfileInfo&) const = default;
};

// Samples over interned tables, which only grow. Not thread-safe.
struct Profile {
  Profile();

  StringId InternString(absl::string_view bytes);
  // The view holds until the next InternString.
  absl::string_view text(StringId id) const { return strings[id].bytes; }

  // Adds to the sample with the same key, if there is one.
  void AddSample(const Sample& sample);

  // Leaf first.
  std::vector<FrameId> FramesOf(StackId stack) const;

  ProfileInfo info;
  InternTable<StringId, String> strings;
  InternTable<ModuleId, Module> modules;
  InternTable<FunctionId, Function> functions;
  InternTable<FrameId, Frame> frames;
  InternTable<StackId, Stack> stacks;
  InternTable<ThreadId, Thread> threads;
  InternTable<SampleId, Sample> samples;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_PROFILE_H_
