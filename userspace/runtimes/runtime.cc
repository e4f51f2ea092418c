#include "userspace/runtimes/runtime.h"

#include <algorithm>

#include "userspace/runtimes/python/python.h"

namespace cairn {

absl::Span<const Runtime* const> AllRuntimes() {
  static const Runtime* const kRuntimes[] = {&PythonRuntime()};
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

uint32_t RuntimeFunction::LineAt(int32_t position) const {
  if (position < 0) return first_line;
  const auto range = std::ranges::upper_bound(
      lines, static_cast<uint32_t>(position), {}, &LineRange::end);
  return range == lines.end() ? 0 : range->line;
}

}  // namespace cairn
