#ifndef CAIRN_USERSPACE_PROFILE_PROFILE_H_
#define CAIRN_USERSPACE_PROFILE_PROFILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/profile/entities.h"
#include "userspace/profile/intern_table.h"
#include "userspace/profile/module.h"
#include "userspace/profile/profile_info.h"
#include "userspace/profile/stack_table.h"

namespace cairn {

// Samples over interned tables, which only grow. Not thread-safe.
struct Profile {
  Profile();

  StringId InternString(absl::string_view bytes);
  // The view holds until the next InternString.
  absl::string_view text(StringId id) const { return strings[id].bytes; }

  // Adds to the sample with the same key, if there is one.
  void AddSample(const Sample& sample);

  // The thread's own, or else the profile's.
  std::optional<absl::string_view> LabelOf(const Thread& thread,
                                           const std::string& key) const;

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
