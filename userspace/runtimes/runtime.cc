#include "userspace/runtimes/runtime.h"

#include <algorithm>
#include <atomic>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace cairn {

absl::Span<const Runtime* const> AllRuntimes() {
#define CAIRN_ADDRESS_OF_RUNTIME(name, Name, NAME) &Name##Runtime(),
  static const Runtime* const kRuntimes[] = {
      CAIRN_RUNTIMES(CAIRN_ADDRESS_OF_RUNTIME)};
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

bool HasFramesForBuiltIns(absl::string_view module_path) {
  const Runtime* runtime = RuntimeOfModule(module_path);
  return runtime != nullptr && runtime->has_frames_for_built_ins();
}

uint64_t NewFunctionId() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

void RuntimeBuild::SetLoop(const ElfFile& file, ElfAddress start,
                           uint64_t size) {
  loop_start = ToFileOffset(file.segments(), start).value_or(FileOffset());
  loop_size = size;
}

uint32_t RuntimeFunction::LineAt(int32_t position) const {
  if (positions_are_lines) return std::max(position, 0);
  if (position < 0) return first_line;
  const auto range = std::ranges::upper_bound(
      lines, static_cast<uint32_t>(position), {}, &LineRange::end);
  return range == lines.end() ? 0 : range->line;
}

std::string TextOf(const Definition::Part& part) {
  return absl::StrCat(part.bytes,
                      part.is_cut && !part.bytes.empty() ? "…" : "");
}

bool IsNamedIn(absl::string_view function,
               absl::Span<const absl::string_view> patterns) {
  // A compiler's copies and parts have suffixes: ".cold", ".lto_priv.0".
  const absl::string_view name = function.substr(0, function.find('.'));
  return std::ranges::any_of(patterns, [&](absl::string_view pattern) {
    return absl::ConsumeSuffix(&pattern, "*") ? absl::StartsWith(name, pattern)
                                              : name == pattern;
  });
}

}  // namespace cairn
