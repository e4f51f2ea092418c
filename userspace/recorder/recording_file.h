#ifndef CAIRN_USERSPACE_RECORDER_RECORDING_FILE_H_
#define CAIRN_USERSPACE_RECORDER_RECORDING_FILE_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/base/output_file.h"
#include "userspace/base/spill_buffer.h"
#include "userspace/formats/raw/reader.h"
#include "userspace/formats/raw/writer.h"
#include "userspace/query/export/exporters.h"
#include "userspace/recorder/pipeline.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn {

// Where `-o` sends a recording. A raw profile is appended to at each Flush, so
// that a recorder that is killed leaves a file that opens. Any other format,
// which the path's ending chooses, is written at the end, from a raw profile
// that was set aside.
class RecordingFile {
 public:
  // An older file at the path stays as it is until there is something to save.
  static absl::StatusOr<std::unique_ptr<RecordingFile>> Create(
      const std::string& path);

  void AddSample(const Sample& sample) { writer_.AddSample(sample); }
  absl::Status Flush(const Profile& profile);
  // Names the recording's frames, and saves it.
  absl::Status Finish(Recording& recording, Symbolizer& symbolizer);

 private:
  RecordingFile(std::string path, std::unique_ptr<OutputFile> file);
  bool streams_raw() const { return !format_.has_value(); }
  absl::StatusOr<Profile> ReadBack(const SampleHook& hook = nullptr) const;
  absl::StatusOr<Profile> ReadBackCoarsely(const Recording& recording,
                                           const Symbolizer& symbolizer) const;

  std::string path_;
  std::optional<ExportFormat> format_;
  std::unique_ptr<OutputFile> file_;
  SpillBuffer raw_for_export_;
  RawWriter writer_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_RECORDING_FILE_H_
