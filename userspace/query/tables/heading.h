#ifndef CAIRN_USERSPACE_QUERY_TABLES_HEADING_H_
#define CAIRN_USERSPACE_QUERY_TABLES_HEADING_H_

#include <string>

#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// "wall: 3.10 s (1.00 s on CPU, 2.00 s blocked, 100.0 ms runnable)"
std::string ReportHeading(const Profile& profile, const View& view);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_HEADING_H_
