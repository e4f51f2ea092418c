#ifndef CAIRN_USERSPACE_CAPTURE_CPU_SET_H_
#define CAIRN_USERSPACE_CAPTURE_CPU_SET_H_

#include <cstdint>
#include <set>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace cairn {

using CpuSet = std::set<int>;

// Parses a list such as "0,2-5".
absl::StatusOr<CpuSet> ParseCpuList(absl::string_view list);

absl::StatusOr<CpuSet> OnlineCpus();

// Differs each time that the CPU has come online.
uint64_t CpuIncarnation(int cpu);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CPU_SET_H_
