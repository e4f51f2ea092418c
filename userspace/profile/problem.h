#ifndef CAIRN_USERSPACE_PROFILE_PROBLEM_H_
#define CAIRN_USERSPACE_PROFILE_PROBLEM_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace cairn {

// Why a module has no unwind rules, or no names, for some of its code. Raw
// profiles store these numbers, so a new one goes at the end.
enum class Problem : uint8_t {
  kNone = 0,
  kPostponed = 1,
  kNotFound = 2,
  kPermissionDenied = 3,
  kOutOfDescriptors = 4,
  kUnreadable = 5,
  kDeleted = 6,
  kOtherBuild = 7,
  kDamaged = 8,
  kOtherMachine = 9,
  kNoUnwindTables = 10,
  kBadUnwindTables = 11,
  kStripped = 12,
  kStrippedPackage = 13,
  kBadDebugInfo = 14,
  kNoSymbol = 15,
  kAddressesHidden = 16,
  kJitUnreported = 17,
  kMemoryLimit = 18,
};

struct ProblemText {
  absl::string_view key;  // In `info --json`.
  absl::string_view cause;
  absl::string_view cure;  // Empty if the user can do nothing.
};

// Also for one that a later release added.
ProblemText Describe(Problem problem);

// For a file that could not be opened.
Problem ProblemOfOpening(const absl::Status& error);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_PROBLEM_H_
