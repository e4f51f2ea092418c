#ifndef CAIRN_USERSPACE_FORMATS_PROFILE_READER_H_
#define CAIRN_USERSPACE_FORMATS_PROFILE_READER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/formats/byte_source.h"
#include "userspace/formats/raw/reader.h"
#include "userspace/profile/profile.h"

namespace cairn {

enum class InputFormat { kRaw, kPprof, kFolded, kPerfScript };

struct ProfileFile {
  Profile profile;
  InputFormat format = InputFormat::kRaw;
  uint32_t raw_version = 0;  // 0 for other formats.
  RawEnding ending = RawEnding::kFinished;
  std::string how_cut;  // Unless it is finished.
  // What its user should hear of an imported file.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
};

// Reads one profile in any format that cairn imports: its own raw format,
// pprof, folded stacks or the text of `perf script`, gzipped or not. The format
// is told by the content. It owns the input and any decompressor on top of it,
// so that a caller can peek at the start time and then read the profile, even
// from a pipe.
class ProfileReader {
 public:
  // No bytes are an error, unless the file is expected to be folded text, where
  // they stand for no samples.
  explicit ProfileReader(ByteSource source, bool expect_folded = false);
  ProfileReader(const ProfileReader&) = delete;
  ProfileReader& operator=(const ProfileReader&) = delete;

  // The start of a raw profile. It does not get in the way of Read.
  std::optional<int64_t> PeekStart() { return PeekRawStart(content()); }

  // Only raw profiles and perf's text have sample times, so only they pass
  // through `hook`.
  absl::StatusOr<ProfileFile> Read(const SampleHook& hook = nullptr);

 private:
  ByteSource& content() { return gunzipped_ ? *gunzipped_ : source_; }

  ByteSource source_;
  std::optional<ByteSource> gunzipped_;
  bool expect_folded_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_PROFILE_READER_H_
