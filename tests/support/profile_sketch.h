#ifndef CAIRN_TESTS_SUPPORT_PROFILE_SKETCH_H_
#define CAIRN_TESTS_SUPPORT_PROFILE_SKETCH_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/clock.h"
#include "userspace/profile/frame_variant.h"
#include "userspace/profile/profile.h"

namespace cairn::test {

// Builds a profile from stacks that are written out, root first, with '|'
// between frames. A frame is a function's name, or:
//   k:name, j:name   in the kernel, in JIT code
//   +1a2b, k:+0      unnamed, at that offset
//   outer^inlined    with a function inlined into it
//   name@12          at that line of app.c
//   so:name          in a library
//   py:a.py:name@12  a Python frame, whose function starts at line 10
class ProfileSketch {
 public:
  ProfileSketch() { profile.info.period = kNanosPerMilli; }

  // The thread of the samples that follow.
  ProfileSketch& In(uint32_t pid, uint32_t tid, const std::string& process,
                    const std::string& thread) {
    thread_ = profile.threads.Intern({pid, tid, profile.InternString(process),
                                      profile.InternString(thread)});
    return *this;
  }
  ProfileSketch& In(const std::string& process) {
    return In(1, 1, process, process);
  }

  ProfileSketch& Add(const std::string& frames, Sample sample) {
    sample.thread = thread_;
    for (const absl::string_view frame :
         absl::StrSplit(frames, '|', absl::SkipEmpty())) {
      sample.stack = profile.stacks.Intern({sample.stack, FrameOf(frame)});
    }
    profile.AddSample(sample);
    return *this;
  }
  ProfileSketch& Run(const std::string& frames, uint64_t count,
                     int64_t time_ns = kNoTime,
                     StopReason reason = CAIRN_STOP_COMPLETE) {
    return Add(frames, {.stop_reason = reason,
                        .time_ns = time_ns,
                        .count = count,
                        .weight = count * profile.info.period});
  }
  ProfileSketch& Wait(const std::string& frames, SampleKind kind,
                      uint64_t length_ns, int64_t time_ns = kNoTime) {
    return Add(frames, {.kind = kind,
                        .stop_reason = CAIRN_STOP_COMPLETE,
                        .time_ns = time_ns,
                        .weight = length_ns});
  }

  Profile profile;

 private:
  FrameId PythonFrameOf(absl::string_view text) {
    const std::pair<std::string, std::string> place =
        absl::StrSplit(text, absl::MaxSplits(':', 1));
    const std::vector<std::string> words = absl::StrSplit(place.second, '@');
    const uint32_t line = words.size() > 1 ? std::stoi(words[1]) : 0;
    const StringId file = profile.InternString(place.first);
    const FunctionId function = profile.functions.Intern(
        {profile.InternString(words[0]), {}, file, line - line % 10});
    const FrameNames names{.lines = {{function, file, line}}};
    return profile.frames.Intern(
        {.module =
             profile.modules.Intern({ModuleKind::kNamesOnly, {}, "[python]"}),
         .variant = profile.InternString(SpellLines(profile, names)),
         .names = names});
  }

  FrameId FrameOf(absl::string_view text) {
    if (absl::ConsumePrefix(&text, "py:")) return PythonFrameOf(text);
    Module module = {
        ModuleKind::kFile, {BuildIdKind::kGnu, "\x01\xab"}, "/bin/app"};
    if (absl::ConsumePrefix(&text, "k:")) {
      module = {ModuleKind::kKernel, {}, "[kernel]"};
    } else if (absl::ConsumePrefix(&text, "j:")) {
      module = {ModuleKind::kJit, {}, "[jit]"};
    } else if (absl::ConsumePrefix(&text, "so:")) {
      module = {
          ModuleKind::kFile, {BuildIdKind::kGnu, "\x02\xcd"}, "/lib/lib.so"};
    }
    Frame frame = {.module = profile.modules.Intern(module)};
    if (absl::ConsumePrefix(&text, "+")) {
      frame.offset = FileOffset(std::stoull(std::string(text), nullptr, 16));
      return profile.frames.Intern(frame);
    }
    frame.offset = FileOffset(0x100000 + profile.InternString(text).value());
    for (const absl::string_view part : absl::StrSplit(text, '^')) {
      const std::vector<std::string> words = absl::StrSplit(part, '@');
      SourceLine line = {
          profile.functions.Intern({profile.InternString(words[0])})};
      if (words.size() > 1) {
        line.file = profile.InternString("/src/app.c");
        line.line = std::stoi(words[1]);
      }
      frame.names.lines.insert(frame.names.lines.begin(), line);
    }
    return profile.frames.Intern(frame);
  }

  ThreadId thread_;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_PROFILE_SKETCH_H_
