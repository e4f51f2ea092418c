#ifndef CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_LINE_H_
#define CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_LINE_H_

// The lines that `perf script` prints. A sample is a heading, and below it a
// line for each frame, leaf first:
//
//   my worker 2 32075/32077 [001] 35050.074920:   10101010 cpu-clock:pppH:
//           11bc inner+0x1c (inlined)
//           11bc outer+0x1c (/srv/app)
//
// Any field may be missing, by perf's age or its -F flag. Without call graphs,
// the one frame ends the heading.

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace cairn::perf_script {

struct Heading {
  absl::string_view comm;
  uint32_t pid = 0;  // A lone number is the tid.
  uint32_t tid = 0;
  std::optional<uint32_t> cpu;
  std::optional<int64_t> time_ns;
  uint64_t period = 0;
  absl::string_view event;  // With its modifiers, such as "cycles:u".
  absl::string_view rest;
};

// A name may hold spaces and numbers, so the fields are found from a time, or
// from an event that follows a tid. Nothing if the line has neither.
std::optional<Heading> ParseHeading(absl::string_view line);
// For a line that has neither, and is known for a heading by the frames below.
Heading ParseBareHeading(absl::string_view line);

// The part of Heading::rest that is a frame's line; empty if none is.
absl::string_view FrameInHeading(absl::string_view rest);

struct FrameLine {
  uint64_t address = 0;
  absl::string_view name;  // Empty if perf had none.
  absl::string_view file;  // The same.
  bool is_inlined = false;
};

std::optional<FrameLine> ParseFrame(absl::string_view line);

// What `-F +srcline` prints below a frame: "  app.c:12".
struct SourceNote {
  absl::string_view file;  // Empty if perf had none.
  uint32_t line = 0;
  bool is_inlined = false;
};

std::optional<SourceNote> ParseSourceNote(absl::string_view line);

}  // namespace cairn::perf_script

#endif  // CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_LINE_H_
