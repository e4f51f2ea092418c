#ifndef CAIRN_USERSPACE_QUERY_TABLES_CAUSES_H_
#define CAIRN_USERSPACE_QUERY_TABLES_CAUSES_H_

#include <cstddef>
#include <vector>

#include "userspace/profile/profile.h"
#include "userspace/profile/views/statistics.h"
#include "userspace/query/tables/text_table.h"

namespace cairn {

// Rows that say why walks stopped and why frames have no names, with the cure,
// for the `most_modules` worst modules of each. Modules with one cause share a
// row.
std::vector<TextRow> CauseRows(const Profile& profile,
                               const Statistics& statistics,
                               size_t most_modules);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_CAUSES_H_
