#include "userspace/recorder/recording_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/query/export/output.h"

namespace cairn {

absl::StatusOr<std::unique_ptr<RecordingFile>> RecordingFile::Create(
    const std::string& path) {
  // These hold one binary, and which one cannot be told beforehand.
  if (const auto format = ExportFormatOfPath(path);
      format && format->is_for_compiler) {
    return UsageError(
        absl::StrCat("record a raw profile first, then run 'cairn export -f ",
                     format->name, "'"));
  }
  ASSIGN_OR_RETURN(auto file, CreateProfileOutput(path));
  return std::unique_ptr<RecordingFile>(
      new RecordingFile(path, std::move(file)));
}

RecordingFile::RecordingFile(std::string path, std::unique_ptr<OutputFile> file)
    : path_(std::move(path)),
      format_(ExportFormatOfPath(path_)),
      file_(std::move(file)),
      writer_(streams_raw() ? static_cast<ByteSink&>(*file_)
                            : raw_for_export_) {}

absl::Status RecordingFile::Flush(const Profile& profile) {
  RETURN_IF_ERROR(writer_.Flush(profile));
  return streams_raw() ? file_->Publish(OutputFile::Older::kKeepAsOld)
                       : absl::OkStatus();
}

// With the samples' times, which the recording itself does not keep.
absl::StatusOr<Profile> RecordingFile::ReadBack(const SampleHook& hook) const {
  if (streams_raw()) lseek(file_->fd(), 0, SEEK_SET);
  ByteSource source = streams_raw() ? ByteSource::FromDescriptor(file_->fd())
                                    : ByteSource::FromBuffer(raw_for_export_);
  ASSIGN_OR_RETURN(RawProfile raw, ReadRawProfile(source, hook));
  return std::move(raw.profile);
}

// Naming by time needs exact times, so samples are held in batches, and each
// batch is named before its times are rounded.
absl::StatusOr<Profile> RecordingFile::ReadBackCoarsely(
    const Recording& recording, const Symbolizer& symbolizer) const {
  constexpr uint32_t kSmallestBatch = 1 << 16;
  Profile batch = recording.profile;
  batch.samples = {};
  Profile sum;  // Only its samples are used.
  TimeCoarsener coarsener;
  const auto add_batch = [&] {
    if (symbolizer.NeedsSampleTimes()) {
      batch = symbolizer.NameByTime(batch, recording.start_monotonic_ns);
    }
    for (const Sample& sample : std::exchange(batch.samples, {})) {
      sum.AddSample(format_->times == SampleTimes::kNone ? sample.WithoutTime()
                                                         : sample);
      coarsener.Apply(sum);
    }
  };
  const auto hook = [&](const ProfileInfo& /*info*/, const Sample& sample) {
    batch.samples.Append(sample);
    // Naming a batch copies all the tables, which must not take longer.
    if (batch.samples.size() >= std::max(kSmallestBatch, batch.stacks.size())) {
      add_batch();
    }
    return false;
  };
  RETURN_IF_ERROR(ReadBack(hook).status());
  add_batch();
  batch.samples = std::move(sum.samples);
  return batch;
}

absl::Status RecordingFile::Finish(Recording& recording,
                                   Symbolizer& symbolizer) {
  // Naming may take long enough for someone to kill us.
  RETURN_IF_ERROR(Flush(recording.profile));
  symbolizer.Symbolize(recording.profile, recording.origins);
  const bool names_by_time =
      symbolizer.NeedsSampleTimes() && !file_->is_stream();
  const SampleTimes times =
      streams_raw() ? SampleTimes::kExact : format_->times;
  if (times == SampleTimes::kNone && !names_by_time) {
    RETURN_IF_ERROR(
        Export(recording.profile, *format_, Messages().warn, *file_));
    return file_->Publish();
  }

  RETURN_IF_ERROR(writer_.Finish(recording.profile));
  if (streams_raw() && !names_by_time) return absl::OkStatus();
  const bool is_exact = times == SampleTimes::kExact;
  ASSIGN_OR_RETURN(
      Profile timed,
      is_exact ? ReadBack() : ReadBackCoarsely(recording, symbolizer));
  if (is_exact && names_by_time) {
    timed = symbolizer.NameByTime(timed, recording.start_monotonic_ns);
  }
  if (streams_raw()) {
    ASSIGN_OR_RETURN(file_, OutputFile::Create(path_));
    RETURN_IF_ERROR(WriteRawProfile(timed, *file_));
  } else {
    RETURN_IF_ERROR(Export(timed, *format_, Messages().warn, *file_));
  }
  return file_->Publish();
}

}  // namespace cairn
