#include "userspace/formats/profile_reader.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/folded/reader.h"
#include "userspace/formats/foreign.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/perf_script/reader.h"
#include "userspace/formats/pprof/reader.h"
#include "userspace/formats/text_lines.h"

namespace cairn {
namespace {

// A header of comments may come before the first sample.
constexpr size_t kPerfScriptHeadBytes = 256 << 10;

absl::Status Import(absl::string_view head, ByteSource& source,
                    const SampleHook& hook, ProfileFile& file) {
  const Messages messages = {
      [&](const std::string& text) { file.warnings.push_back(text); },
      [&](const std::string& text) { file.notes.push_back(text); }};
  if (LooksLikePprof(head)) {
    file.format = InputFormat::kPprof;
    ASSIGN_OR_RETURN(file.profile, ReadPprof(source, messages));
  } else if (absl::StrContains(head.substr(0, head.find('\n')), '\0')) {
    return absl::InvalidArgumentError(
        "not a raw profile, a pprof file, folded stacks or the text of 'perf "
        "script', to judge by the bytes at offset 0");
  } else if (LooksLikePerfScript(PeekLines(source, kPerfScriptHeadBytes))) {
    file.format = InputFormat::kPerfScript;
    ASSIGN_OR_RETURN(file.profile, ReadPerfScript(source, hook, messages));
  } else {
    file.format = InputFormat::kFolded;
    ASSIGN_OR_RETURN(file.profile, ReadFolded(source, messages));
  }
  return absl::OkStatus();
}

}  // namespace

ProfileReader::ProfileReader(ByteSource source, bool expect_folded)
    : source_(std::move(source)), expect_folded_(expect_folded) {
  if (LooksLikeGzip(source_.Peek(2))) gunzipped_ = Gunzip(source_);
}

absl::StatusOr<ProfileFile> ProfileReader::Read(const SampleHook& hook) {
  const std::string head(content().Peek(4 << 10));
  RETURN_IF_ERROR(content().status());
  if (head.empty() && !expect_folded_) {
    return absl::InvalidArgumentError("it is empty: it ends at offset 0");
  }
  if (LooksLikeRawProfile(head)) {
    ASSIGN_OR_RETURN(RawProfile raw, ReadRawProfile(content(), hook));
    return ProfileFile{std::move(raw.profile), InputFormat::kRaw, raw.version,
                       raw.ending, std::move(raw.warning)};
  }
  absl::string_view foreign = DescribeLegacyPprof(head);
  if (foreign.empty()) {
    ProfileFile file;
    const absl::Status status = Import(head, content(), hook, file);
    // What was skipped as a banner may be the head of another format.
    const bool is_doubtful =
        !status.ok() ||
        (file.format != InputFormat::kPprof && !file.warnings.empty());
    if (is_doubtful && content().status().ok())
      foreign = DescribeForeignFile(head);
    if (foreign.empty()) {
      RETURN_IF_ERROR(status);
      return file;
    }
  }
  return absl::InvalidArgumentError(absl::StrCat("it is ", foreign));
}

}  // namespace cairn
