#include "userspace/formats/profile_reader.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/folded/reader.h"
#include "userspace/formats/foreign.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/pprof/reader.h"

namespace cairn {
namespace {

absl::StatusOr<ProfileFile> Import(absl::string_view head, ByteSource& source) {
  if (LooksLikePprof(head)) {
    ASSIGN_OR_RETURN(Profile profile, ReadPprof(source));
    return ProfileFile{std::move(profile), InputFormat::kPprof};
  }
  if (absl::StrContains(head.substr(0, head.find('\n')), '\0')) {
    return absl::InvalidArgumentError(
        "not a raw profile, a pprof file or folded stacks, to judge by the "
        "bytes at offset 0");
  }
  ASSIGN_OR_RETURN(Profile profile, ReadFolded(source));
  return ProfileFile{std::move(profile), InputFormat::kFolded};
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
  absl::StatusOr<ProfileFile> file = Import(head, content());
  if (file.ok() || !content().status().ok()) return file;
  const absl::string_view foreign = DescribeForeignFile(head);
  if (foreign.empty()) return file;
  return absl::InvalidArgumentError(absl::StrCat("it is ", foreign));
}

}  // namespace cairn
