#include "userspace/profile/views/filter.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace {

// The kernel keeps this much of a task's name.
constexpr size_t kCommLength = 15;

void KeepSamples(Profile& profile,
                 absl::FunctionRef<bool(const Sample&)> keep) {
  if (std::ranges::all_of(profile.samples, keep)) return;
  for (const Sample& sample : std::exchange(profile.samples, {})) {
    if (keep(sample)) profile.AddSample(sample);
  }
}

void KeepComms(const std::vector<std::string>& comms, Profile& profile) {
  const auto is_wanted = [&](StringId id) {
    const absl::string_view name = profile.text(id);
    return std::ranges::any_of(comms, [&](absl::string_view comm) {
      return name == comm || name == comm.substr(0, kCommLength);
    });
  };
  // Folded text has its process names as root frames.
  std::vector<bool> root_is_wanted(profile.stacks.size());
  for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
    const Stack& stack = profile.stacks[StackId(i)];
    if (stack.parent != StackId()) {
      root_is_wanted[i] = root_is_wanted[stack.parent.value()];
    } else if (const auto& lines = profile.frames[stack.frame].names.lines;
               !lines.empty()) {
      root_is_wanted[i] =
          is_wanted(profile.functions[lines.back().function].name);
    }
  }
  KeepSamples(profile, [&](const Sample& sample) {
    const Thread& thread = profile.threads[sample.thread];
    return is_wanted(thread.process_name) || is_wanted(thread.thread_name) ||
           (IsAnonymous(thread) && root_is_wanted[sample.stack.value()]);
  });
}

void KeepLabel(const std::string& key, const std::set<std::string>& values,
               Profile& profile) {
  std::vector<bool> is_wanted;
  for (const Thread& thread : profile.threads) {
    const std::optional<absl::string_view> value = profile.LabelOf(thread, key);
    is_wanted.push_back(value && values.contains(std::string(*value)));
  }
  KeepSamples(profile, [&](const Sample& sample) -> bool {
    return is_wanted[sample.thread.value()];
  });
}

void KeepStacks(const std::string& pattern, bool matching, Profile& profile) {
  const RE2 regex(pattern, RE2::Quiet);
  const auto is_in = [&](absl::string_view name) {
    return RE2::PartialMatch({name.data(), name.size()}, regex);
  };
  std::vector<bool> function_matches(profile.functions.size());
  for (uint32_t i = 0; i < profile.functions.size(); ++i) {
    function_matches[i] = is_in(NameOfFunction(profile, FunctionId(i)));
  }
  std::vector<bool> frame_matches;
  for (const Frame& frame : profile.frames) {
    frame_matches.push_back(
        frame.names.lines.empty()
            ? is_in(NameOfUnnamedFrame(profile, frame))
            : std::ranges::any_of(frame.names.lines, [&](const auto& line) {
                return bool{function_matches[line.function.value()]};
              }));
  }
  std::vector<bool> stack_matches(profile.stacks.size());
  for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
    const Stack& stack = profile.stacks[StackId(i)];
    stack_matches[i] = stack_matches[stack.parent.value()] ||
                       frame_matches[stack.frame.value()];
  }
  KeepSamples(profile, [&](const Sample& sample) {
    const absl::string_view marker = StopMarker(sample.stop_reason);
    return matching == (stack_matches[sample.stack.value()] ||
                        (!marker.empty() && is_in(marker)));
  });
}

void DropInlinedFunctions(Profile& profile) {
  for (uint32_t i = 0; i < profile.frames.size(); ++i) {
    auto& lines = profile.frames.Mutable(FrameId(i)).names.lines;
    if (!lines.empty()) lines.erase(lines.begin(), lines.end() - 1);
  }
}

void DropFunctionStarts(Profile& profile) {
  for (uint32_t i = 0; i < profile.frames.size(); ++i) {
    FrameNames& names = profile.frames.Mutable(FrameId(i)).names;
    if (names.lines.empty()) names.offset_in_symbol = 0;
  }
}

}  // namespace

absl::Status CheckPattern(const std::string& pattern) {
  const RE2 regex(pattern, RE2::Quiet);
  return regex.ok() ? absl::OkStatus()
                    : absl::InvalidArgumentError(regex.error());
}

void ApplyFilter(const Filter& filter, Profile& profile) {
  // First, so that patterns see the names that will be shown.
  if (filter.drop_function_starts) DropFunctionStarts(profile);
  if (filter.metric) {
    KeepSamples(profile, [&](const Sample& sample) {
      return MetricCounts(*filter.metric, sample.kind);
    });
    std::erase_if(profile.info.imported.types, [&](const SampleType& type) {
      const uint64_t kinds = RowOf(type.metric).kinds;
      const bool is_part_of_wall = *filter.metric == Metric::kWall &&
                                   (kinds & RowOf(Metric::kWall).kinds);
      return type.metric != *filter.metric && !is_part_of_wall;
    });
  }
  if (!filter.pids.empty()) {
    KeepSamples(profile, [&](const Sample& sample) {
      return std::ranges::count(filter.pids,
                                profile.threads[sample.thread].pid) > 0;
    });
  }
  if (filter.tid) {
    KeepSamples(profile, [&](const Sample& sample) {
      return profile.threads[sample.thread].tid == filter.tid;
    });
  }
  if (!filter.comms.empty()) KeepComms(filter.comms, profile);
  for (const auto& [key, values] : filter.labels) {
    KeepLabel(key, values, profile);
  }
  for (const std::string& pattern : filter.focus) {
    KeepStacks(pattern, /*matching=*/true, profile);
  }
  for (const std::string& pattern : filter.ignore) {
    KeepStacks(pattern, /*matching=*/false, profile);
  }
  if (filter.drop_inlined) DropInlinedFunctions(profile);
}

}  // namespace cairn
