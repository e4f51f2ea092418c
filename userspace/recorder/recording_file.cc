#include "userspace/recorder/recording_file.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/raw/reader.h"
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
absl::StatusOr<Profile> RecordingFile::ReadBack() const {
  lseek(file_->fd(), 0, SEEK_SET);
  ByteSource source = streams_raw()
                          ? ByteSource::FromDescriptor(file_->fd())
                          : ByteSource::FromBytes(raw_for_export_.bytes());
  ASSIGN_OR_RETURN(RawProfile raw, ReadRawProfile(source));
  return std::move(raw.profile);
}

absl::Status RecordingFile::Finish(Recording& recording,
                                   Symbolizer& symbolizer) {
  // Naming may take long enough for someone to kill us.
  RETURN_IF_ERROR(Flush(recording.profile));
  symbolizer.Symbolize(recording.profile, recording.origins);
  const bool names_by_time =
      symbolizer.NeedsSampleTimes() && !file_->is_stream();
  if (!streams_raw() && !format_->wants_times && !names_by_time) {
    RETURN_IF_ERROR(
        Export(recording.profile, *format_, Messages().warn, *file_));
    return file_->Publish();
  }

  RETURN_IF_ERROR(writer_.Finish(recording.profile));
  if (streams_raw() && !names_by_time) return absl::OkStatus();
  ASSIGN_OR_RETURN(Profile timed, ReadBack());
  if (names_by_time) {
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
