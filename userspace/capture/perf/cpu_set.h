#ifndef CAIRN_USERSPACE_CAPTURE_PERF_CPU_SET_H_
#define CAIRN_USERSPACE_CAPTURE_PERF_CPU_SET_H_

#include <cstdint>
#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace cairn {

using CpuSet = std::set<int>;

// Parses a list such as "0,2-5".
absl::StatusOr<CpuSet> ParseCpuList(absl::string_view list);

absl::StatusOr<CpuSet> OnlineCpus();

// Those on which some thread of these processes may run now, or last ran.
CpuSet AllowedCpus(const std::vector<uint32_t>& pids);

// A number that changes each time the CPU comes online. It shows a CPU that
// went offline and came back between two looks, and so lost its perf events.
uint64_t CpuOnlineStamp(int cpu);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_PERF_CPU_SET_H_
