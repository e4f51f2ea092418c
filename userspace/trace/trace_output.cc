#include "userspace/trace/trace_output.h"

#include <poll.h>

#include <utility>

#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

constexpr int64_t kProfileFlushIntervalNs = 500 * kNanosPerMilli;

bool IsForJsonLines(const std::string& path) {
  return path == "-" || path.starts_with("/dev/") || path.ends_with(".jsonl") ||
         (path.ends_with(".json") && !path.ends_with(".speedscope.json"));
}

// A first instruction may belong to code that was inlined there, which is not
// what was called.
void EndStacksAtTracedFunctions(Profile& profile) {
  for (const Sample& sample : profile.samples) {
    if (sample.stack == StackId()) continue;
    SourceLines& lines =
        profile.frames.Mutable(profile.stacks[sample.stack].frame).names.lines;
    if (!lines.empty()) lines.erase(lines.begin(), lines.end() - 1);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<TraceOutput>> TraceOutput::Open(
    const std::optional<std::string>& path, bool json,
    const std::vector<TracedFunction>& functions,
    const SymbolizerOptions& naming) {
  if (!json && path && path->ends_with(".jsonl")) {
    return UsageError("add --json to write JSON lines to " + *path);
  }
  std::unique_ptr<TraceOutput> output(new TraceOutput(naming));
  const bool lines_to_path = json && path && IsForJsonLines(*path);
  output->needs_standard_output_ =
      (json && !lines_to_path) || (path && NamesStandardOutput(*path));
  if (path && !lines_to_path) {
    ASSIGN_OR_RETURN(output->profile_file_, RecordingFile::Create(*path));
  }
  if (PrintsCalls(path, json)) {
    ASSIGN_OR_RETURN(output->lines_file_,
                     OutputFile::Create(lines_to_path ? *path : "-"));
    output->lines_.emplace(
        CallPrinter(functions, json ? Notation::kJson : Notation::kDebugger,
                    naming, *output->lines_file_));
  }
  return output;
}

void TraceOutput::Add(const Sample& sample, const SampleEvent& event) {
  if (profile_file_) profile_file_->AddSample(sample);
  if (lines_) lines_->Add(sample, event);
}

absl::Status TraceOutput::UnlessReaderHasGone(absl::Status printed) {
  pollfd out{lines_file_->fd(), 0, 0};
  reader_has_gone_ = poll(&out, 1, 0) > 0;
  return reader_has_gone_ ? absl::OkStatus() : std::move(printed);
}

absl::Status TraceOutput::Flush(const Profile& profile, ModuleOrigins origins) {
  if (profile_file_ &&
      MonotonicNanos() - flushed_ns_ >= kProfileFlushIntervalNs) {
    flushed_ns_ = MonotonicNanos();
    RETURN_IF_ERROR(profile_file_->Flush(profile));
  }
  if (!lines_) return absl::OkStatus();
  RETURN_IF_ERROR(lines_file_->Publish());
  return UnlessReaderHasGone(lines_->Offer(profile, std::move(origins)));
}

absl::Status TraceOutput::SaveProfile(Recording& recording) {
  RETURN_IF_ERROR(profile_file_->Flush(recording.profile));
  Symbolizer symbolizer(naming_);
  symbolizer.Symbolize(recording.profile, recording.origins);
  EndStacksAtTracedFunctions(recording.profile);
  return profile_file_->Finish(recording, symbolizer);
}

absl::Status TraceOutput::Finish(Recording& recording) {
  if (lines_) {
    RETURN_IF_ERROR(UnlessReaderHasGone(
        lines_->Finish(recording.profile, recording.origins)));
    RETURN_IF_ERROR(lines_file_->Publish());
  }
  return profile_file_ ? SaveProfile(recording) : absl::OkStatus();
}

}  // namespace cairn
