#ifndef CAIRN_USERSPACE_FORMATS_PPROF_FRAME_DROPPER_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_FRAME_DROPPER_H_

#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "re2/re2.h"
#include "userspace/profile/profile.h"

namespace cairn::pprof {

// A file's drop_frames and keep_frames: patterns for the functions, such as an
// allocator's, that its writer wants cut from each stack with all they call.
// It remembers its answers, since a function has many locations.
class FrameDropper {
 public:
  // `keep` may be empty. It fails if a pattern is bad or too long.
  static absl::StatusOr<FrameDropper> Compile(const std::string& drop,
                                              const std::string& keep);

  bool Drops(const Profile& profile, FunctionId function);

 private:
  FrameDropper() = default;

  std::unique_ptr<RE2> drop_;
  std::unique_ptr<RE2> keep_;
  absl::flat_hash_map<StringId, bool> known_;
};

}  // namespace cairn::pprof

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_FRAME_DROPPER_H_
