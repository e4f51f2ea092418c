#ifndef CAIRN_USERSPACE_FORMATS_RAW_READER_H_
#define CAIRN_USERSPACE_FORMATS_RAW_READER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/formats/byte_source.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Sees each sample before it is added. It may change it, or drop it by
// returning false. Taking times away makes memory follow distinct stacks.
using SampleHook = std::function<bool(const ProfileInfo&, Sample&)>;

enum class RawEnding {
  kFinished,
  kUnfinished,  // Whole chunks and no end mark, as after kill -9.
  kTorn,        // Ends within a chunk, as after a full disk or a failed copy.
};

struct RawProfile {
  Profile profile;
  uint32_t version = 0;
  RawEnding ending = RawEnding::kFinished;
  // Unless it is finished: says where it was cut short. It then has no names.
  std::string warning;
};

// Whether a file that begins so is a raw profile, perhaps a damaged one.
bool LooksLikeRawProfile(absl::string_view head);

// Damage is an error that gives the offset.
absl::StatusOr<RawProfile> ReadRawProfile(ByteSource& source,
                                          const SampleHook& hook = nullptr);
absl::StatusOr<RawProfile> ReadRawProfile(absl::string_view bytes,
                                          const SampleHook& hook = nullptr);

// ProfileInfo::start_unix_ns, from the head of `source`, which is not consumed.
std::optional<int64_t> PeekRawStart(ByteSource& source);
// ProfileInfo::duration_ns, from the last bytes of a finished regular file.
std::optional<int64_t> PeekRawDuration(int fd);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_RAW_READER_H_
