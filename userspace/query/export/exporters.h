#ifndef CAIRN_USERSPACE_QUERY_EXPORT_EXPORTERS_H_
#define CAIRN_USERSPACE_QUERY_EXPORT_EXPORTERS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "userspace/base/byte_sink.h"
#include "userspace/base/errors.h"
#include "userspace/profile/coarse_times.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

struct ExportOptions {
  View view;
  std::optional<std::string> binary;  // A path or a build ID.
  std::optional<int64_t> profraw_version;
  WarningSink warn = Messages().warn;
};

struct ExportFormat {
  absl::string_view name;
  absl::string_view endings;  // Separated by spaces.
  // Those by which its files in a folder are taken for inputs, also with ".gz".
  absl::string_view input_endings;
  // What it needs. Samples may be summed over the rest first, to save memory.
  SampleTimes times = SampleTimes::kNone;
  // Otherwise samples of metrics other than the view's are of no use to it.
  bool holds_every_metric = false;
  bool is_binary = false;
  bool is_for_compiler = false;
  absl::Status (*write)(const Profile&, const ExportOptions&, ByteSink&);
};

std::optional<ExportFormat> ExportFormatNamed(absl::string_view name);
// By the path's ending. Nothing for any other, which stands for a raw profile.
std::optional<ExportFormat> ExportFormatOfPath(absl::string_view path);
// Whether a file of this name in a folder is a profile, in any format.
bool HasInputEnding(absl::string_view name);
// "folded, html, ..."
std::string ExportFormatNames();

// Writes all of `profile`, where no flags choose a view: mixed stacks, and with
// waits its wall time. A compiler gets native stacks and the default metric.
absl::Status Export(const Profile& profile, const ExportFormat& format,
                    const WarningSink& warn, ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_EXPORT_EXPORTERS_H_
