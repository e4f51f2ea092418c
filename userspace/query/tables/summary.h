#ifndef CAIRN_USERSPACE_QUERY_TABLES_SUMMARY_H_
#define CAIRN_USERSPACE_QUERY_TABLES_SUMMARY_H_

#include <string>
#include <vector>

#include "userspace/profile/profile.h"
#include "userspace/profile/views/statistics.h"
#include "userspace/query/tables/text_table.h"

namespace cairn {

// Rows of a heading and a sentence: what was stored, what was lost and why, and
// how complete the stacks and the names are. It explains that for the
// `most_explained` worst modules.
std::vector<TextRow> SummaryRows(const Profile& profile,
                                 const Statistics& statistics,
                                 size_t most_explained = 3);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_SUMMARY_H_
