#ifndef CAIRN_USERSPACE_BASE_HUGE_PAGES_H_
#define CAIRN_USERSPACE_BASE_HUGE_PAGES_H_

namespace cairn {

// For a short command that builds large tables, where page faults would take up
// to half of the time. From now on the heap keeps what is freed, and grows in
// huge pages if the kernel has them. Not for a process that must stay small.
void PreferHugePages();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_HUGE_PAGES_H_
