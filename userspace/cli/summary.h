#ifndef CAIRN_USERSPACE_CLI_SUMMARY_H_
#define CAIRN_USERSPACE_CLI_SUMMARY_H_

#include <string>
#include <vector>

#include "userspace/cli/text_table.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/statistics.h"

namespace cairn {

// "1 thread", "1,024 threads".
std::string Counted(uint64_t count, const char* one, const char* many);

// Rows of a heading and a sentence: what was stored, what was lost and why, and
// how complete the stacks and the names are.
std::vector<TextRow> SummaryRows(const Profile& profile,
                                 const Statistics& statistics);

// Prints those on stderr, and then the next command to type.
void PrintRecordingSummary(const Profile& profile,
                           const std::string& output_path);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CLI_SUMMARY_H_
