#include "userspace/profile/views/display_names.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "userspace/base/text.h"
#include "userspace/profile/metric.h"

namespace cairn {

bool IsShownAsOffset(const Module& module, const Frame& frame) {
  return module.kind != ModuleKind::kUnknown &&
         module.kind != ModuleKind::kNamesOnly && frame.offset != FileOffset();
}

std::string NameOfUnnamedFrame(const Profile& profile, const Frame& frame) {
  const Module& module = profile.modules[frame.module];
  if (!IsShownAsOffset(module, frame)) {
    if (module.in_kernel()) return "[kernel]";
    // The text of `perf script` tells the file, but no offset to rely on.
    const bool is_in_file = module.kind == ModuleKind::kFile ||
                            module.kind == ModuleKind::kJit ||
                            module.kind == ModuleKind::kVdso;
    const std::string file = is_in_file ? ToPrintable(module.basename()) : "";
    if (file.empty()) return "[unknown]";
    return file.starts_with('[') ? file : absl::StrCat("[", file, "]");
  }
  const uint32_t in_function = frame.names.offset_in_symbol;
  const FileOffset offset =
      in_function == 0 ? frame.offset : frame.lookup_offset() - in_function;
  return absl::StrCat(ToPrintable(module.basename()), "+0x",
                      absl::Hex(offset.value()));
}

std::string NameOfFunction(const Profile& profile, FunctionId function) {
  const absl::string_view name = profile.text(profile.functions[function].name);
  return name.empty() ? "[unknown]" : ToPrintable(name);
}

std::string NameOfTask(const Profile& profile, StringId name) {
  std::string text = ToPrintable(profile.text(name));
  absl::StripAsciiWhitespace(&text);
  return text.empty() ? "[unnamed]" : text;
}

std::string TitleOf(const Profile& profile) {
  for (const Property property : {Property::kCommand, Property::kHost}) {
    const absl::string_view title = profile.info.Get(property);
    if (!title.empty()) return ToPrintable(title);
  }
  return "Flame graph";
}

std::string DescribeStart(const ProfileInfo& info) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC",
                          absl::FromUnixNanos(info.start_unix_ns),
                          absl::UTCTimeZone());
}

std::string DescribeEvent(const Profile& profile) {
  const ProfileInfo& info = profile.info;
  if (info.event == kUnknownEvent || !HasSamplesOf(profile, Metric::kCpu))
    return "";
  std::string event = ToPrintable(info.event);
  if (!info.event_is_time() || info.period == 0) return event;
  if (Measure(profile, Metric::kCpu).mixes_rates())
    return event + " at several rates";
  return absl::StrFormat("%s at %.0f Hz", event,
                         1e9 / static_cast<double>(info.period));
}

absl::string_view StopMarker(StopReason reason) {
  if (reason == CAIRN_STOP_DEPTH_LIMIT) return "[truncated]";
  return StoppedShort(reason) ? "[incomplete]" : "";
}

}  // namespace cairn
