#ifndef CAIRN_USERSPACE_TRACE_TRACE_OUTPUT_H_
#define CAIRN_USERSPACE_TRACE_TRACE_OUTPUT_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "userspace/base/output_file.h"
#include "userspace/recorder/recording_file.h"
#include "userspace/trace/print/call_stream.h"

namespace cairn {

// Where `cairn trace` sends calls: lines of text or JSON, a profile, or both.
// It owns the open files. The thread that drains the ring buffer makes all
// calls, and the lines are printed on another.
class TraceOutput {
 public:
  static bool PrintsCalls(const std::optional<std::string>& path, bool json) {
    return json || !path;
  }

  // `functions` outlives the result.
  static absl::StatusOr<std::unique_ptr<TraceOutput>> Open(
      const std::optional<std::string>& path, bool json,
      const std::vector<TracedFunction>& functions,
      const SymbolizerOptions& naming);

  void Add(const Sample& sample, const SampleEvent& event);
  absl::Status Flush(const Profile& profile, ModuleOrigins origins);

  absl::Status Finish(Recording& recording);

  bool saves_profile() const { return profile_file_ != nullptr; }
  // If so, a launched command must write elsewhere: a program reads ours.
  bool needs_standard_output() const { return needs_standard_output_; }
  // As `head` does, which is no error.
  bool reader_has_gone() const { return reader_has_gone_; }

 private:
  explicit TraceOutput(SymbolizerOptions naming) : naming_(std::move(naming)) {}
  absl::Status UnlessReaderHasGone(absl::Status printed);
  absl::Status SaveProfile(Recording& recording);

  SymbolizerOptions naming_;

  std::unique_ptr<RecordingFile> profile_file_;
  int64_t flushed_ns_ = 0;
  std::unique_ptr<OutputFile> lines_file_;
  std::optional<CallStream> lines_;
  bool needs_standard_output_ = false;
  bool reader_has_gone_ = false;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_TRACE_OUTPUT_H_
