#ifndef CAIRN_USERSPACE_PROFILE_VIEWS_CALL_TREE_H_
#define CAIRN_USERSPACE_PROFILE_VIEWS_CALL_TREE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "userspace/profile/metric.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// What a node stands for. The HTML page knows these numbers. Where two roles
// share a name under one caller, the lower wins.
enum class Role : uint8_t {
  kUser = 0,
  kKernel = 1,
  kJit = 2,
  kInlined = 3,
  kUnnamed = 4,
  kTask = 5,  // A process, a thread, or the root.
  kStopMarker = 6,
  kBlocked = 7,
  kRunnable = 8,
  kLanguage = 9,
};

inline constexpr char kSeveralModules[] = "(several)";

inline bool IsCode(Role role) {
  return role <= Role::kUnnamed || role == Role::kLanguage;
}

// Stacks as views show them: by name, under their process, with inlined
// functions as frames of their own. It holds no amounts, so that it can serve
// several metrics or several profiles.
struct CallTree {
  struct Name {
    // Printable. Two names have one text only if they are language functions of
    // different files, or a language function and a native one.
    std::string text;
    // Where its code is: a file's base name, kSeveralModules, or nothing.
    std::string module;
    uint32_t function_length = 0;  // Of `text` without line and annotation.
    // Of a language function alone: its source file, whose base name `module`
    // is, and the line in `text` or else the function's first. Where its frames
    // disagree, they are the base name and 0.
    std::string file;
    uint32_t line = 0;

    absl::string_view function() const {
      return absl::string_view(text).substr(0, function_length);
    }
    // "/srv/cart.py:12", or nothing for native code.
    std::string Source() const;
  };
  struct Node {
    uint32_t parent = 0;
    uint32_t end = 0;  // One past its last descendant.
    uint32_t name = 0;
    Role role = Role::kTask;
  };

  const std::string& text(uint32_t node) const {
    return names[nodes[node].name].text;
  }

  // The name's text, and if another has the same, its module: "read (io.py)".
  std::string DistinctText(uint32_t name) const;

  // By node: the amounts of the samples that end there. `input` is the place
  // that `profile` had in BuildCallTree. Only kinds that `counts` are summed.
  std::vector<uint64_t> SelfAmounts(
      const Profile& profile, const Measure& measure, size_t input = 0,
      absl::FunctionRef<bool(SampleKind)> counts = [](SampleKind) {
        return true;
      }) const;
  // The part of those that EndsInLibrary.
  std::vector<uint64_t> LibraryAmounts(const Profile& profile,
                                       const Measure& measure,
                                       size_t input = 0) const;
  // By node: `amounts` with those of all descendants added.
  std::vector<uint64_t> Totals(std::vector<uint64_t> amounts) const;

  // Sorted by text.
  std::vector<Name> names;
  // Each node before its children, and these by name. Node 0 is the root,
  // "all".
  std::vector<Node> nodes;
  // For each profile, the node at which each of its samples ends.
  std::vector<std::vector<uint32_t>> leaves;
};

enum class Spelling {
  kExact,
  // No two names have one text, none has a ';', and no stack ends in what looks
  // like a count.
  kFolded,
};

CallTree BuildCallTree(absl::Span<const Profile* const> profiles,
                       const View& view, Spelling spelling = Spelling::kExact);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_VIEWS_CALL_TREE_H_
