#ifndef CAIRN_USERSPACE_QUERY_TABLES_SUMMARY_H_
#define CAIRN_USERSPACE_QUERY_TABLES_SUMMARY_H_

#include <string>
#include <vector>

#include "userspace/profile/profile.h"
#include "userspace/profile/views/statistics.h"
#include "userspace/profile/views/view.h"
#include "userspace/query/tables/text_table.h"

namespace cairn {

// Rows of a heading and a sentence: what was stored, what was lost and why, and
// how complete the stacks and the names are. It explains that for the
// `most_explained` worst modules.
std::vector<TextRow> SummaryRows(const Profile& profile,
                                 const Statistics& statistics,
                                 size_t most_explained = 3);

// "wall: 3.10 s (1.00 s on CPU, 2.00 s blocked, 100.0 ms runnable)"
std::string ReportHeading(const Profile& profile, const View& view);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_SUMMARY_H_
