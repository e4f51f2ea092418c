#ifndef CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_STACK_BUILDER_H_
#define CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_STACK_BUILDER_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "userspace/formats/perf_script/line.h"
#include "userspace/profile/profile.h"

namespace cairn::perf_script {

// Turns the frame lines of one sample after another into stacks. The same few
// thousand lines make up most of a file, so it remembers what each one says and
// parses it only once.
//
// An address is a file offset in some versions of perf and a virtual address in
// others. So a frame keeps none, and is known by its file and names alone.
class StackBuilder {
 public:
  explicit StackBuilder(Profile& profile) : profile_(profile) {}

  // Each is false, and changes nothing, if the line is not of its kind.
  bool AddFrame(absl::string_view line);
  bool AddSourceNote(absl::string_view line);

  // The lines since the last Finish.
  size_t depth() const { return path_.size(); }
  void Clear() { path_.clear(); }
  // The stack of those lines.
  absl::StatusOr<StackId> Finish();

  // Roughly, what it has taken beside the profile's frames and stacks.
  uint64_t bytes() const { return bytes_; }

 private:
  using LineId = uint32_t;
  // It stands for a line's text, which then need be neither kept nor compared.
  using Digest = std::pair<uint64_t, uint64_t>;
  struct KnownLine {
    uint64_t address = 0;
    ModuleId module;
    std::optional<SourceLine> source;  // If it has a name.
    bool is_inlined = false;
    std::optional<FrameId> frame;  // Once it has been one by itself.
  };

  static Digest DigestOf(absl::string_view line, uint64_t seed);
  LineId Remember(Digest key, const KnownLine& line);
  // `lines` are inlined functions, and last the one that holds them.
  FrameId FrameOf(absl::Span<const LineId> lines);
  FrameId InternFrame(absl::Span<const LineId> lines);

  Profile& profile_;
  absl::flat_hash_map<Digest, LineId> ids_;
  std::vector<KnownLine> lines_;
  absl::flat_hash_map<std::vector<LineId>, FrameId> inlining_frames_;
  uint64_t bytes_ = 0;
  std::vector<LineId> path_;
  std::vector<LineId> key_;
  std::vector<FrameId> frames_;
};

}  // namespace cairn::perf_script

#endif  // CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_STACK_BUILDER_H_
