#include "userspace/agent/labels.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "userspace/base/errors.h"
#include "userspace/base/text.h"
#include "userspace/capture/target/cgroup_tree.h"
#include "userspace/formats/pprof/schema.h"

namespace cairn {
namespace {

// "podUID" or "kubepods-burstable-podUID.slice". A static pod's has no dashes.
constexpr LazyRE2 kPodFolder = {
    R"((?:^|-)pod([0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12})(?:$|\.))"};
constexpr LazyRE2 kUnitFolder = {R"(.+\.(?:service|scope|socket|mount|swap))"};
// In a pprof file these labels name a sample's task and its state, so a user
// may not set them.
constexpr absl::string_view kTaskLabels[] = {
    pprof::kProcessLabel, pprof::kThreadLabel, pprof::kPidLabel,
    pprof::kTidLabel, pprof::kStateLabel};
constexpr LazyRE2 kLabelName = {"[a-zA-Z_][a-zA-Z0-9_]*"};

bool MatchesWhole(absl::string_view text, const RE2& pattern) {
  return RE2::FullMatch({text.data(), text.size()}, pattern);
}

}  // namespace

absl::StatusOr<std::pair<std::string, std::string>> ParseLabel(
    absl::string_view text) {
  std::pair<std::string, std::string> label =
      absl::StrSplit(text, absl::MaxSplits('=', 1));
  auto& [name, value] = label;
  absl::StripAsciiWhitespace(&name);
  absl::StripAsciiWhitespace(&value);
  if (name.empty() || value.empty()) {
    return UsageError(
        absl::StrCat("--label takes KEY=VALUE, not '", text, "'"));
  }
  if (!MatchesWhole(name, *kLabelName) || name.starts_with("__") ||
      name.size() > kLongestLabelName) {
    return UsageError(absl::StrCat(
        "--label: '", name,
        "' is not a label's name; use letters, digits and _, and start with "
        "a letter"));
  }
  if (absl::c_linear_search(kTaskLabels, name)) {
    return UsageError(absl::StrCat("--label: cairn sets '", name,
                                   "' for each sample; use another name"));
  }
  if (value.size() > kLongestLabelValue || ToValidUtf8(value) != value) {
    return UsageError(absl::StrCat("--label: the value of ", name,
                                   " must be UTF-8, of at most ",
                                   kLongestLabelValue, " bytes"));
  }
  return label;
}

LabelSet LabelsOfCgroup(const std::string& path) {
  LabelSet labels = {{kCgroupLabel, path}};
  for (const absl::string_view part : absl::StrSplit(path, '/')) {
    const std::string folder(part);
    if (MatchesWhole(folder, *kUnitFolder)) labels[kUnitLabel] = folder;
    if (const absl::string_view id = ContainerIdIn(folder); !id.empty()) {
      labels[kContainerIdLabel] = std::string(id);
    }
    // systemd uses dashes for nesting slices, so a UID's are written as
    // underscores there.
    if (std::string uid; RE2::PartialMatch(folder, *kPodFolder, &uid)) {
      labels[kPodUidLabel] = absl::StrReplaceAll(uid, {{"_", "-"}});
    }
  }
  return labels;
}

LabelSet LabelsOfThread(const Profile& profile, const Thread& thread) {
  LabelSet labels;
  for (const auto& [name, value] : thread.labels) {
    labels.emplace(profile.text(name), profile.text(value));
  }
  return labels;
}

std::string LabelOr(const LabelSet& labels, const std::string& name) {
  const auto found = labels.find(name);
  return found == labels.end() ? "" : found->second;
}

}  // namespace cairn
