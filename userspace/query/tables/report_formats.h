#ifndef CAIRN_USERSPACE_QUERY_TABLES_REPORT_FORMATS_H_
#define CAIRN_USERSPACE_QUERY_TABLES_REPORT_FORMATS_H_

#include <string>

#include "userspace/query/load/coverage.h"
#include "userspace/query/tables/calls.h"
#include "userspace/query/tables/ranking.h"

namespace cairn {

// A line of column names, and then one for each row.
std::string FormatAsText(const Ranking& ranking);
std::string FormatAsText(const Calls& calls);

// One object, which also says what the heading of the text would.
std::string FormatAsJson(const Ranking& ranking, const Profile& profile,
                         const Coverage& coverage);
std::string FormatAsJson(const Calls& calls, const Profile& profile,
                         const Coverage& coverage);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_REPORT_FORMATS_H_
