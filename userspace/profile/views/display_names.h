#ifndef CAIRN_USERSPACE_PROFILE_VIEWS_DISPLAY_NAMES_H_
#define CAIRN_USERSPACE_PROFILE_VIEWS_DISPLAY_NAMES_H_

// What views call things. Every result is printable text, on one line.

#include <string>

#include "absl/strings/string_view.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Whether a frame with no lines is at a known place in its module.
bool IsShownAsOffset(const Module& module, const Frame& frame);
// "libfoo.so+0x1a2b", "[kernel]" or "[unknown]", for a frame with no lines. The
// offset is that of its function's start if that is known, or else its own.
std::string NameOfUnnamedFrame(const Profile& profile, const Frame& frame);
std::string NameOfFunction(const Profile& profile, FunctionId function);
// "[unnamed]" for a process or thread whose name is blank.
std::string NameOfTask(const Profile& profile, StringId name);
// The command that was recorded, or else the host, or else "Flame graph".
std::string TitleOf(const Profile& profile);
// "2026-01-31 03:10:00 UTC"
std::string DescribeStart(const ProfileInfo& info);
// "cpu-clock at 99 Hz", or nothing if no sampling is known of.
std::string DescribeEvent(const Profile& profile);

// "[truncated]", "[incomplete]" or nothing.
absl::string_view StopMarker(StopReason reason);

// Whether the samples came from a format that does not say whose they are.
inline bool IsAnonymous(const Thread& thread) {
  return thread.pid == 0 && thread.process_name == StringId();
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_VIEWS_DISPLAY_NAMES_H_
