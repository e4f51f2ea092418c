#ifndef CAIRN_INCLUDE_CAIRN_PROBE_SITE_H_
#define CAIRN_INCLUDE_CAIRN_PROBE_SITE_H_

// How a BPF program learns which of its uprobes was hit. One attachment serves
// many probes, and has one cookie. A file is mapped at a page's start, so the
// low bits of the address do the rest: no two probes of an attachment share
// them.

#include "cairn/layout.h"
#include "cairn/walk.h"

#define CAIRN_MOST_PROBE_SITES 8192

// In the map `probe_sites`, whose values each program reads in its own way.
CAIRN_INLINE uint32_t cairn_probe_key(uint32_t cookie, uint64_t address) {
  return cookie * CAIRN_PAGE_SIZE + address % CAIRN_PAGE_SIZE;
}

// That of every return probe. The address is then the caller's, and says
// nothing.
#define CAIRN_RETURN_COOKIE UINT32_MAX

// A probe can sleep or be preempted, so it claims one of this many scratch
// areas instead of using its CPU's.
#define CAIRN_CALL_SLOTS 256

#endif  // CAIRN_INCLUDE_CAIRN_PROBE_SITE_H_
