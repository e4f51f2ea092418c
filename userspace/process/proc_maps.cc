#include "userspace/process/proc_maps.h"

#include <sys/sysmacros.h>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "userspace/base/file.h"
#include "userspace/base/proc_status.h"

namespace cairn {
namespace {

ProcSnapshot SnapshotThrough(const ProcView& proc, uint32_t pid, uint32_t tid,
                             WhichMappings which) {
  return {tid,
          ParseProcMaps(
              ReadFile(proc.PathOf(pid, absl::StrCat("task/", tid, "/maps")))
                  .value_or(""),
              which)};
}

// "fe:01"
uint64_t ParseDevice(absl::string_view text) {
  const size_t colon = text.find(':');
  uint32_t major = 0;
  uint32_t minor = 0;
  return absl::SimpleHexAtoi(text.substr(0, colon), &major) &&
                 absl::SimpleHexAtoi(text.substr(colon + 1), &minor)
             ? makedev(major, minor)
             : 0;
}

}  // namespace

std::vector<MappingReport> ParseProcMaps(absl::string_view text,
                                         WhichMappings which) {
  std::vector<MappingReport> mappings;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    // start-end rwxp offset device inode path
    const size_t permissions = line.find(' ') + 1;
    if (permissions + 2 >= line.size()) continue;
    const bool is_executable = line[permissions + 2] == 'x';
    if (!is_executable && which == WhichMappings::kExecutable) continue;
    const std::vector<absl::string_view> fields =
        absl::StrSplit(line, absl::MaxSplits(' ', 5));
    const size_t dash = fields[0].find('-');
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t offset = 0;
    uint64_t inode = 0;
    if (fields.size() < 5 ||
        !absl::SimpleHexAtoi(fields[0].substr(0, dash), &start) ||
        !absl::SimpleHexAtoi(fields[0].substr(dash + 1), &end) ||
        !absl::SimpleHexAtoi(fields[2], &offset) ||
        !absl::SimpleAtoi(fields[4], &inode)) {
      continue;
    }
    const absl::string_view path =
        fields.size() > 5 ? absl::StripLeadingAsciiWhitespace(fields[5]) : "";
    mappings.push_back(
        {RuntimeAddress(start), RuntimeAddress(end), FileOffset(offset),
         absl::StrReplaceAll(path, {{"\\012", "\n"}}), inode,
         ParseDevice(fields[3]), /*generation=*/0, is_executable});
  }
  return mappings;
}

ProcSnapshot TakeProcSnapshot(const ProcView& proc, uint32_t pid,
                              WhichMappings which) {
  ProcSnapshot snapshot = SnapshotThrough(proc, pid, pid, which);
  if (!snapshot.mappings.empty()) return snapshot;
  for (const uint32_t tid : NumberedEntries(proc.PathOf(pid, "task"))) {
    if (tid != pid) snapshot = SnapshotThrough(proc, pid, tid, which);
    if (!snapshot.mappings.empty()) break;
  }
  return snapshot;
}

}  // namespace cairn
