#include "userspace/formats/pprof/frame_dropper.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/base/text.h"
#include "userspace/formats/limits.h"

namespace cairn::pprof {
namespace {

// The patterns are for a name without its parameters, and without the dot that
// PowerPC puts first.
absl::string_view BareName(absl::string_view name) {
  absl::ConsumePrefix(&name, ".");
  size_t end = name.find('(');
  while (end != name.npos &&
         (absl::StartsWith(name.substr(end), "(anonymous namespace)") ||
          absl::EndsWith(name.substr(0, end + 2), "operator()"))) {
    end = name.find('(', end + 1);
  }
  return name.substr(0, end);
}

}  // namespace

absl::StatusOr<FrameDropper> FrameDropper::Compile(const std::string& drop,
                                                   const std::string& keep) {
  if (std::max(drop.size(), keep.size()) > kMaxFramePatternBytes) {
    return absl::OutOfRangeError(absl::StrCat(
        "longer than the limit of ", kMaxFramePatternBytes >> 10, " KiB"));
  }
  FrameDropper dropper;
  dropper.drop_ = std::make_unique<RE2>(drop, RE2::Quiet);
  dropper.keep_ = std::make_unique<RE2>(keep, RE2::Quiet);
  for (const RE2* pattern : {dropper.drop_.get(), dropper.keep_.get()}) {
    if (!pattern->ok()) {
      return absl::InvalidArgumentError(ToPrintable(pattern->error()));
    }
  }
  return dropper;
}

bool FrameDropper::Drops(const Profile& profile, FunctionId function) {
  const StringId name = profile.functions[function].name;
  const auto [known, is_new] = known_.try_emplace(name, false);
  if (is_new && name != StringId()) {
    const std::string bare(BareName(profile.text(name)));
    known->second = RE2::FullMatch(bare, *drop_) &&
                    (keep_->pattern().empty() || !RE2::FullMatch(bare, *keep_));
  }
  return known->second;
}

}  // namespace cairn::pprof
