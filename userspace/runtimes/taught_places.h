#ifndef CAIRN_USERSPACE_RUNTIMES_TAUGHT_PLACES_H_
#define CAIRN_USERSPACE_RUNTIMES_TAUGHT_PLACES_H_

// Tells BPF an interpreter's globals or hints; see RuntimeBuild. Each of these
// does nothing for a process whose interpreter has neither.

#include <optional>

#include "cairn/runtime.h"
#include "userspace/events/sample_event.h"
#include "userspace/runtimes/runtime_builds.h"

namespace cairn {

std::optional<cairn_taught_place> PlaceInProcess(const LoadedRuntimes& loaded);

// For every process whose program is the interpreter's binary, now or later.
void TeachPrograms(const LoadedRuntimes& loaded, cairn_runtime_tables& tables);
// For one process, which may have the interpreter in a library.
void TeachProcess(const LoadedRuntimes& loaded, const SampledTask& task,
                  cairn_runtime_tables& tables);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_TAUGHT_PLACES_H_
