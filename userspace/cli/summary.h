#ifndef CAIRN_USERSPACE_CLI_SUMMARY_H_
#define CAIRN_USERSPACE_CLI_SUMMARY_H_

#include <optional>
#include <string>

#include "userspace/profile/profile.h"
#include "userspace/recorder/absent_target.h"

namespace cairn {

// Prints on stderr what was stored and lost, and the next command to type.
void PrintRecordingSummary(const Profile& profile,
                           const std::string& output_path,
                           const std::optional<Diagnosis>& diagnosis);
// The same for a trace that printed its calls and saved no profile.
void PrintCallCounts(const Profile& profile,
                     const std::optional<Diagnosis>& diagnosis);

// For a path such as "x.jfr", which gets a raw profile whatever it suggests.
void WarnOfMisleadingEnding(const std::string& output_path);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CLI_SUMMARY_H_
