#ifndef CAIRN_USERSPACE_RECORDER_DIAGNOSER_H_
#define CAIRN_USERSPACE_RECORDER_DIAGNOSER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "userspace/capture/capture_options.h"
#include "userspace/profile/profile_info.h"
#include "userspace/recorder/absent_target.h"

namespace cairn {

// Finds out why a recording is empty or nearly so. It compares the target as it
// is when asked with how it was when this was made, just before sampling began.
class Diagnoser {
 public:
  // `options` outlive this.
  explicit Diagnoser(const CaptureOptions& options);

  // `info` is of the whole recording so far, or of its latest part. Nothing if
  // all is well. It may read much of /proc, so ask at most once a second.
  std::optional<Diagnosis> Diagnose(const ProfileInfo& info) const;

  // What the target lacked at the start.
  const std::vector<Diagnosis>& absences() const { return absences_; }

 private:
  bool IsNearlyEmpty(const ProfileInfo& info) const;
  // Of the target's descendants, living or reaped, since each one began.
  int64_t CpuTimeOfDescendants(const std::vector<uint32_t>& living) const;
  std::optional<Diagnosis> BlameChildren(const ProfileInfo& info) const;
  std::optional<Diagnosis> BlameFilters(
      const std::vector<uint32_t>& present) const;
  Diagnosis BlameEvent(const ProfileInfo& info) const;
  Diagnosis BlameTime(const ProfileInfo& info, bool has_processes) const;

  const CaptureOptions& options_;
  const Target& target_;
  const int64_t start_ns_;
  const std::vector<Diagnosis> absences_;
  // The descendants that -p found running, and so does not follow.
  std::vector<uint32_t> left_out_;
  int64_t descendants_cpu_ns_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_DIAGNOSER_H_
