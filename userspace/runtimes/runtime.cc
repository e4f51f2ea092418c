#include "userspace/runtimes/runtime.h"

#include <algorithm>
#include <atomic>

#include "userspace/runtimes/hotspot/hotspot.h"
#include "userspace/runtimes/python/python.h"
#include "userspace/runtimes/v8/v8.h"

namespace cairn {

absl::Span<const Runtime* const> AllRuntimes() {
  static const Runtime* const kRuntimes[] = {&PythonRuntime(),
                                             &HotSpotRuntime(), &V8Runtime()};
  return kRuntimes;
}

const Runtime* RuntimeWithId(uint8_t id) {
  for (const Runtime* runtime : AllRuntimes()) {
    if (runtime->id() == id) return runtime;
  }
  return nullptr;
}

const Runtime* RuntimeOfModule(absl::string_view module_path) {
  for (const Runtime* runtime : AllRuntimes()) {
    if (runtime->module_path() == module_path) return runtime;
  }
  return nullptr;
}

uint64_t NewFunctionId() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

uint32_t RuntimeFunction::LineAt(int32_t position) const {
  if (position < 0) return first_line;
  const auto range = std::ranges::upper_bound(
      lines, static_cast<uint32_t>(position), {}, &LineRange::end);
  return range == lines.end() ? 0 : range->line;
}

}  // namespace cairn
