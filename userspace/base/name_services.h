#ifndef CAIRN_USERSPACE_BASE_NAME_SERVICES_H_
#define CAIRN_USERSPACE_BASE_NAME_SERVICES_H_

namespace cairn {

// Limits glibc's lookups of hosts, users and groups to /etc's files and DNS,
// which are built into it. Otherwise it loads the modules that the host's
// nsswitch.conf names. Those bring a second C library, perhaps of another
// version, and crash a static program.
//
// Call it before any such lookup. Thread-safe.
void UseBuiltInNameServices();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_NAME_SERVICES_H_
