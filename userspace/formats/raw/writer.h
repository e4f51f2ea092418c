#ifndef CAIRN_USERSPACE_FORMATS_RAW_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_RAW_WRITER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "userspace/base/byte_sink.h"
#include "userspace/formats/raw/chunk.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Appends to a raw profile, cairn's own format, while it is recorded. A
// profile's tables only grow, so this remembers how many rows of each it has
// written, and a flush writes just the new ones. Every call must therefore get
// the same Profile. That profile's own `samples` are not written: samples come
// through AddSample, and are buffered until the next flush. Not thread-safe.
class RawWriter {
 public:
  explicit RawWriter(ByteSink& sink) : sink_(sink) {}

  // Its thread and stack must be in the profile by the next Flush.
  void AddSample(const Sample& sample) { samples_.push_back(sample); }

  // Appends, in one write, `profile.info`, the table rows that are new and the
  // samples added. After a failure, nothing more is written.
  absl::Status Flush(const Profile& profile);
  // The same, and then what is filled in late (names, segments) and the end.
  absl::Status Finish(const Profile& profile);

 private:
  void AddInfo(const ProfileInfo& info);
  // Returns the first new module.
  uint32_t AddNewRows(const Profile& profile);
  void AddModuleDetails(const Profile& profile, uint32_t first);
  void AddSamples();
  absl::Status WriteOut();

  ByteSink& sink_;
  raw::ChunkWriter chunks_;
  absl::Status status_;
  std::vector<Sample> samples_;
  std::string description_;  // As last written.
  // Rows so far. The empty string and the empty stack are never written.
  uint32_t strings_ = 1;
  uint32_t modules_ = 0;
  uint32_t functions_ = 0;
  uint32_t frames_ = 0;
  uint32_t stacks_ = 1;
  uint32_t threads_ = 0;
};

// A whole profile, its samples included.
absl::Status WriteRawProfile(const Profile& profile, ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_RAW_WRITER_H_
