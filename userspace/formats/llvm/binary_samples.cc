#include "userspace/formats/llvm/binary_samples.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"

namespace cairn {
namespace {

struct Candidate {
  ModuleId id;
  uint64_t amount = 0;
};

std::vector<uint64_t> SelfAmountsByFrame(const Profile& profile,
                                         const Measure& measure) {
  const auto in_kernel = [&](StackId stack) {
    const Frame& frame = profile.frames[profile.stacks[stack].frame];
    return profile.modules[frame.module].in_kernel();
  };
  std::vector<uint64_t> amounts(profile.frames.size());
  for (const Sample& sample : profile.samples) {
    // Every wait ends in the scheduler, so it counts where it left user code.
    const bool is_wait = IsWait(sample.kind);
    StackId stack = sample.stack;
    while (is_wait && stack != StackId() && in_kernel(stack)) {
      stack = profile.stacks[stack].parent;
    }
    if (stack == StackId()) continue;
    amounts[profile.stacks[stack].frame.value()] += measure.AmountOf(sample);
  }
  return amounts;
}

bool Fits(const Module& module, const BinaryChoice& choice) {
  constexpr size_t kShortestIdPrefix = 6;
  if (!choice.text) return module.kind == ModuleKind::kFile;
  const std::string id = module.build_id.ToString();
  // pprof files do not keep an ID's kind, and perf's text has no IDs.
  if (choice.build_id && !id.empty()) {
    return id == choice.build_id->ToString() &&
           module.fingerprint.AgreesWith(choice.fingerprint);
  }
  const std::string& text = *choice.text;
  return text == module.path || text == module.basename() ||
         (text.size() >= kShortestIdPrefix
              ? absl::StartsWithIgnoreCase(id, text)
              : !id.empty() && id == text);
}

std::string ListCandidates(const Profile& profile, const Measure& measure,
                           const std::vector<Candidate>& candidates) {
  constexpr size_t kMostListed = 12;
  std::string list;
  for (size_t i = 0; i < std::min(candidates.size(), kMostListed); ++i) {
    const Module& module = profile.modules[candidates[i].id];
    absl::StrAppend(&list, i == 0 ? "" : ", ", module.path, " (",
                    module.build_id.ToString(),
                    module.build_id.empty() ? "" : ", ",
                    measure.FormatWithUnit(candidates[i].amount), ")");
  }
  if (candidates.size() > kMostListed) {
    absl::StrAppend(&list, " and ", candidates.size() - kMostListed,
                    " more that 'cairn info' lists");
  }
  return list;
}

absl::StatusOr<ModuleId> Choose(const Profile& profile, const Measure& measure,
                                const BinaryChoice& choice,
                                std::vector<Candidate> all) {
  std::erase_if(all, [](const Candidate& c) { return c.amount == 0; });
  if (all.empty()) return absl::NotFoundError("there are no samples to export");
  std::ranges::sort(all, {},
                    [](auto& c) { return std::pair(~c.amount, c.id); });
  std::vector<Candidate> fitting = all;
  std::erase_if(fitting, [&](const Candidate& candidate) {
    return !Fits(profile.modules[candidate.id], choice);
  });
  if (fitting.empty() && !choice.text) fitting = all;
  if (fitting.size() == 1) return fitting[0].id;
  if (!fitting.empty()) {
    return absl::FailedPreconditionError(
        "this format holds one build; choose with --binary PATH or BUILD_ID: " +
        ListCandidates(profile, measure, fitting));
  }
  const std::string build =
      choice.build_id ? " (build " + choice.build_id->ToString() + ")" : "";
  return absl::NotFoundError(
      absl::StrCat("no samples were taken in ", *choice.text, build,
                   "; --binary takes the path or build ID of one of: ",
                   ListCandidates(profile, measure, all)));
}

}  // namespace

absl::Status BinarySamples::ReportLeftOut(uint64_t count,
                                          const std::string& why,
                                          const WarningSink& warn) const {
  if (count == total) {
    return absl::FailedPreconditionError(absl::StrCat(
        "every sample in ", name, " ", why,
        "; record an unstripped build, or give its debug information with "
        "--debug-dir"));
  }
  if (count > 0) {
    warn(absl::StrCat("left out ", WithCommas(count), " of ", WithCommas(total),
                      " samples in ", name, ", each of which ", why));
  }
  return absl::OkStatus();
}

absl::StatusOr<BinarySamples> SamplesOfBinary(const Profile& profile,
                                              const BinaryChoice& choice,
                                              std::optional<Metric> metric) {
  const Measure measure(profile, metric);
  const std::vector<uint64_t> amounts = SelfAmountsByFrame(profile, measure);
  std::vector<Candidate> candidates(profile.modules.size());
  for (uint32_t i = 0; i < amounts.size(); ++i) {
    const ModuleId module = profile.frames[FrameId(i)].module;
    candidates[module.value()].id = module;
    candidates[module.value()].amount += amounts[i];
  }
  const absl::StatusOr<ModuleId> module =
      Choose(profile, measure, choice, std::move(candidates));
  if (!module.ok()) return module.status();

  BinarySamples samples{profile, *module,
                        std::string(profile.modules[*module].basename())};
  for (uint32_t i = 0; i < amounts.size(); ++i) {
    const Frame& frame = profile.frames[FrameId(i)];
    if (frame.module != *module || amounts[i] == 0) continue;
    samples.leaves.push_back({&frame, measure.ToUnits(amounts[i])});
    samples.total += samples.leaves.back().count;
  }
  return samples;
}

std::string CompilerNameOf(const Profile& profile, FunctionId id) {
  static const LazyRE2 kCloneSuffix = {
      R"((\.cold(\.\d+)?|\.(part|isra|constprop|lto_priv|llvm)\.\d+)+$)"};
  const Function& function = profile.functions[id];
  std::string name = ToPrintable(profile.text(
      function.linkage_name == StringId() ? function.name
                                          : function.linkage_name));
  RE2::Replace(&name, *kCloneSuffix, "");
  return name;
}

}  // namespace cairn
