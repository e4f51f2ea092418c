#ifndef CAIRN_USERSPACE_PROFILE_MODULE_H_
#define CAIRN_USERSPACE_PROFILE_MODULE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "userspace/base/strong_int.h"
#include "userspace/profile/fingerprint.h"
#include "userspace/profile/problem.h"

namespace cairn {

// Raw profiles store the numbers of this file's enums.
enum class BuildIdKind : uint8_t {
  kNone = 0,
  kGnu = 1,
  kGo = 2,
  kContentHash = 3,  // Of a file that has no build ID.
  kInstance = 4,     // Names one run, for code that has no file.
};

struct BuildId {
  BuildIdKind kind = BuildIdKind::kNone;
  std::string bytes;

  // Lower-case hex of its true length; a Go build ID is text already.
  std::string ToString() const;
  bool empty() const { return bytes.empty(); }
  bool operator==(const BuildId&) const = default;
};

enum class ModuleKind : uint8_t {
  kUnknown = 0,  // Nothing is known of the address.
  kFile = 1,     // An executable or a shared library.
  kVdso = 2,
  kJit = 3,           // One process's anonymous code; offsets are addresses.
  kKernel = 4,        // Offsets count from _stext.
  kKernelModule = 5,  // Offsets count from the module's base.
  kBpf = 6,
  kNamesOnly = 7,  // Frames that are just a name: imported or interpreted.
};

// A PT_LOAD of the binary that ran. A debug file's offsets differ from these.
struct Segment {
  FileOffset offset;
  uint64_t size = 0;  // p_filesz
  ElfAddress address;
  bool executable = false;

  bool operator==(const Segment&) const = default;
};

std::optional<ElfAddress> ToElfAddress(absl::Span<const Segment> segments,
                                       FileOffset offset);
std::optional<FileOffset> ToFileOffset(absl::Span<const Segment> segments,
                                       ElfAddress address);

// Where a binary's last executable segment lies. Zeros if it has none.
struct LastCode {
  uint64_t shift = 0;  // Its address less its file offset.
  ElfAddress end;
};

LastCode LastCodeOf(absl::Span<const Segment> segments);

// A body of code. It is the same module wherever and whenever it is loaded.
struct Module {
  ModuleKind kind = ModuleKind::kUnknown;
  BuildId build_id;
  std::string path;  // As its process saw it; or "[vdso]", "[kernel]", "[jit]".
  std::vector<Segment> segments;  // Empty if the file could not be read.
  std::string name_source;  // Where its names came from; empty if none did.
  Fingerprint fingerprint;
  Problem why_no_rules = Problem::kNone;
  Problem why_no_names = Problem::kNone;

  bool in_kernel() const {
    return kind == ModuleKind::kKernel || kind == ModuleKind::kKernelModule ||
           kind == ModuleKind::kBpf;
  }
  absl::string_view basename() const;

  // Whether its ID comes from a linker, which may give it to other files too.
  bool may_share_id() const {
    return kind == ModuleKind::kFile && (build_id.kind == BuildIdKind::kGnu ||
                                         build_id.kind == BuildIdKind::kGo);
  }
  // All that tells it from other files with its ID.
  std::array<uint64_t, 7> traits() const;

  auto key() const {
    return std::tuple(
        kind, build_id.kind,
        absl::string_view(build_id.empty() ? path : build_id.bytes), traits());
  }
  bool operator==(const Module&) const = default;
};

// Whether the two may be copies of one build, such as a stripped and an
// unstripped one, in which an offset means the same.
bool MayBeCopies(const Module& a, const Module& b);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_MODULE_H_
