#include "userspace/query/export/exporters.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/text.h"
#include "userspace/formats/firefox_writer.h"
#include "userspace/formats/folded/writer.h"
#include "userspace/formats/html/html_writer.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/formats/raw/chunk.h"
#include "userspace/formats/speedscope_writer.h"
#include "userspace/formats/svg_writer.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/whole_counts.h"
#include "userspace/query/export/compiler_exports.h"
#include "userspace/query/frames/frame_choice.h"
#include "userspace/query/frames/wakers.h"

namespace cairn {
namespace {

template <absl::Status (*Write)(const Profile&, const View&, ByteSink&)>
absl::Status WriteView(const Profile& profile, const ExportOptions& options,
                       ByteSink& sink) {
  return Write(profile, options.view, sink);
}

// For a format whose readers take only whole counts.
template <decltype(ExportFormat::write) Write>
absl::Status WriteWhole(const Profile& profile, const ExportOptions& options,
                        ByteSink& sink) {
  if (!HasFractions(profile)) return Write(profile, options, sink);
  Profile whole = profile;
  if (const uint64_t factor = MakeCountsWhole(whole); factor > 1) {
    options.warn(absl::StrCat("the counts are multiplied by ",
                              WithCommas(factor),
                              ", to keep their shares as whole numbers"));
  }
  return Write(whole, options, sink);
}

absl::Status ExportFirefox(const Profile& profile, const ExportOptions& options,
                           ByteSink& sink) {
  return WriteFirefox(profile, options.view, options.warn, sink);
}

constexpr ExportFormat kExportFormats[] = {
    {.name = "folded",
     .endings = ".folded .collapsed",
     .input_endings = ".folded .collapsed",
     .write = WriteWhole<WriteView<WriteFolded>>},
    {.name = "html",
     .endings = ".html .htm",
     .times = SampleTimes::kCoarse,
     .holds_every_metric = true,
     .write = WriteView<WriteHtml>},
    {.name = "svg", .endings = ".svg", .write = WriteView<WriteSvg>},
    {.name = "firefox",
     .endings = ".firefox.json .firefox",
     .times = SampleTimes::kExact,
     .write = WriteWhole<ExportFirefox>},
    {.name = "speedscope",
     .endings = ".speedscope .json",
     .times = SampleTimes::kExact,
     .write = WriteWhole<WriteView<WriteSpeedscope>>},
    {.name = "pprof",
     .endings = ".pb.gz .pb .pprof.gz .pprof",
     .input_endings = ".pb .pprof .prof",
     .holds_every_metric = true,
     .is_binary = true,
     .write = WriteWhole<WriteView<WritePprof>>},
    {.name = "profraw",
     .endings = ".profraw",
     .is_binary = true,
     .is_for_compiler = true,
     .write = ExportProfraw},
    {.name = "llvm-sample",
     .endings = ".llvm-sample",
     .is_for_compiler = true,
     .write = ExportLlvmSample},
    {.name = "bolt",
     .endings = ".fdata",
     .is_for_compiler = true,
     .write = ExportBolt},
};

}  // namespace

std::optional<ExportFormat> ExportFormatNamed(absl::string_view name) {
  for (const ExportFormat& format : kExportFormats) {
    if (format.name == name) return format;
  }
  return std::nullopt;
}

std::optional<ExportFormat> ExportFormatOfPath(absl::string_view path) {
  for (const ExportFormat& format : kExportFormats) {
    for (const absl::string_view ending : absl::StrSplit(format.endings, ' ')) {
      if (absl::EndsWithIgnoreCase(path, ending)) return format;
    }
  }
  return std::nullopt;
}

bool HasInputEnding(absl::string_view name) {
  absl::ConsumeSuffix(&name, ".gz");
  for (const ExportFormat& format : kExportFormats) {
    for (const absl::string_view ending :
         absl::StrSplit(format.input_endings, ' ', absl::SkipEmpty())) {
      if (absl::EndsWith(name, ending)) return true;
    }
  }
  return absl::EndsWith(name, raw::kEnding);
}

std::string ExportFormatNames() {
  std::string names;
  for (const ExportFormat& format : kExportFormats) {
    absl::StrAppend(&names, names.empty() ? "" : ", ", format.name);
  }
  return names;
}

absl::Status Export(const Profile& profile, const ExportFormat& format,
                    const WarningSink& warn, ByteSink& sink) {
  ExportOptions options{.warn = warn};
  for (const Metric metric : {Metric::kWall, Metric::kAlloc}) {
    if (!format.is_for_compiler && OffersMetric(profile, metric)) {
      options.view.metric = metric;
    }
  }
  if (!profile.info.imported.default_name.empty()) {
    options.view.metric = DefaultMetric(profile);
  }
  const bool shows_wakers =
      !format.is_for_compiler &&
      std::ranges::any_of(profile.samples, &Sample::has_waker);
  if (!HasLanguageFrames(profile) && !shows_wakers) {
    return format.write(profile, options, sink);
  }
  Profile shown = profile;
  ChooseFrames(
      format.is_for_compiler ? FrameChoice::kNative : FrameChoice::kMixed,
      shown);
  if (shows_wakers) AppendWakers(shown, /*with_thread_names=*/false);
  return format.write(shown, options, sink);
}

}  // namespace cairn
