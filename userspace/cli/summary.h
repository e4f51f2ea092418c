#ifndef CAIRN_USERSPACE_CLI_SUMMARY_H_
#define CAIRN_USERSPACE_CLI_SUMMARY_H_

#include <string>

#include "userspace/profile/profile.h"

namespace cairn {

// Prints on stderr what was stored and lost, and the next command to type.
void PrintRecordingSummary(const Profile& profile,
                           const std::string& output_path);
// The same for a trace that printed its calls and saved no profile.
void PrintCallCounts(const Profile& profile);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CLI_SUMMARY_H_
