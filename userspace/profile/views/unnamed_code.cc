#include "userspace/profile/views/unnamed_code.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace {

constexpr size_t kBefore = 0;
constexpr size_t kAfter = 1;

// The unnamed code of all modules with one file name.
struct UnnamedCode {
  struct InProfile {
    std::vector<FrameId> frames;
    uint64_t weight = 0;  // Each frame counts once for every sample with it.
    bool has_function_starts = false;
  };

  bool IsOnlyIn(size_t side) const { return sides[1 - side].frames.empty(); }

  std::array<InProfile, 2> sides;
  bool is_same_build = true;
  std::string row;  // What the code is shown as, if not by offset.
};

using UnnamedCodeByFile = std::map<std::string, UnnamedCode>;

// A pprof file keeps neither the kind of a build ID nor the segments.
bool IsSameBuild(const Module& a, const Module& b) {
  return !a.build_id.empty() &&
         a.build_id.ToString() == b.build_id.ToString() &&
         (!a.may_share_id() || !b.may_share_id() || MayBeCopies(a, b));
}

// By module: whether the other profile has its build. A build that ran under
// two file names is given the later name in both, so that its frames match.
std::array<std::vector<bool>, 2> MatchBuilds(Profile& before,
                                             const Profile& after) {
  std::array matched = {std::vector<bool>(before.modules.size()),
                        std::vector<bool>(after.modules.size())};
  std::multimap<std::string, ModuleId> later_builds;
  for (uint32_t i = 0; i < after.modules.size(); ++i) {
    later_builds.emplace(after.modules[ModuleId(i)].build_id.ToString(), i);
  }
  for (uint32_t i = 0; i < before.modules.size(); ++i) {
    Module& module = before.modules.Mutable(ModuleId(i));
    for (auto [at, end] = later_builds.equal_range(module.build_id.ToString());
         at != end; ++at) {
      const Module& later = after.modules[at->second];
      if (!IsSameBuild(module, later)) continue;
      matched[kBefore][i] = matched[kAfter][at->second.value()] = true;
      module.path = later.path;
    }
  }
  return matched;
}

// The file that a frame is shown as an offset in, if it is shown so.
std::optional<std::string> FileOfOffset(const Profile& profile,
                                        const Frame& frame) {
  const Module& module = profile.modules[frame.module];
  const SourceLines& lines = frame.names.lines;
  if (lines.empty()) {
    if (!IsShownAsOffset(module, frame)) return std::nullopt;
    return ToPrintable(module.basename());
  }
  // In folded stacks, the spelling is all that is left of such a frame.
  static const LazyRE2 kOffset = {R"((?:(.+)\+)?0x[0-9a-f]+(?:_\[[kj]\])?)"};
  std::string file;
  if (module.kind != ModuleKind::kNamesOnly || IsLanguageModule(module) ||
      !RE2::FullMatch(NameOfFunction(profile, lines.back().function), *kOffset,
                      &file)) {
    return std::nullopt;
  }
  return file.empty() ? "[unknown]" : file;
}

// Returns how many samples the profile has.
uint64_t CollectUnnamedCode(const Profile& profile, size_t side,
                            const std::vector<bool>& is_in_both,
                            UnnamedCodeByFile& files) {
  std::vector<uint64_t> by_stack(profile.stacks.size());
  std::vector<uint64_t> by_frame(profile.frames.size());
  for (const Sample& sample : profile.samples) {
    by_stack[sample.stack.value()] += sample.count_or_one();
  }
  for (uint32_t i = profile.stacks.size() - 1; i > 0; --i) {
    const Stack& stack = profile.stacks[StackId(i)];
    by_frame[stack.frame.value()] += by_stack[i];
    by_stack[stack.parent.value()] += by_stack[i];
  }
  for (uint32_t i = 0; i < by_frame.size(); ++i) {
    if (by_frame[i] == 0) continue;
    const Frame& frame = profile.frames[FrameId(i)];
    const std::optional<std::string> file = FileOfOffset(profile, frame);
    if (!file) continue;
    UnnamedCode& code = files[*file];
    code.is_same_build &= is_in_both[frame.module.value()];
    code.sides[side].frames.emplace_back(i);
    code.sides[side].weight += by_frame[i];
    code.sides[side].has_function_starts |= frame.names.offset_in_symbol != 0;
  }
  return by_stack[0];
}

// "libfoo" for libfoo.so.1.2 and libfoo-1.2.so; empty for what is no library.
std::string LibraryStem(const std::string& file) {
  static const LazyRE2 kLibrary = {R"((.+?)(?:-[0-9a-f.]+)?\.so(?:\..*)?)"};
  std::string stem;
  return RE2::FullMatch(file, *kLibrary, &stem) ? stem : "";
}

// A file that only one profile has may go by another name in the other: a
// library by another version, and the main program by any name at all.
void PairRenamedFiles(const std::array<uint64_t, 2>& samples,
                      UnnamedCodeByFile& files) {
  using File = UnnamedCodeByFile::value_type;
  std::map<std::string, std::array<File*, 2>> heaviest_by_stem;
  for (File& file : files) {
    const UnnamedCode& code = file.second;
    const size_t side = code.IsOnlyIn(kBefore) ? kBefore : kAfter;
    if (code.is_same_build || !code.IsOnlyIn(side)) continue;
    const uint64_t weight = code.sides[side].weight;
    const std::string stem = LibraryStem(file.first);
    if (stem.empty() &&
        (absl::StartsWith(file.first, "[") || weight < samples[side] / 2)) {
      continue;
    }
    File*& heaviest = heaviest_by_stem[stem][side];
    if (heaviest == nullptr || heaviest->second.sides[side].weight < weight) {
      heaviest = &file;
    }
  }
  for (const auto& [stem, pair] : heaviest_by_stem) {
    if (pair[kBefore] == nullptr || pair[kAfter] == nullptr) continue;
    pair[kBefore]->second.row = pair[kAfter]->second.row =
        absl::StrCat(pair[kBefore]->first, " → ", pair[kAfter]->first);
  }
}

// Replaces each frame that has a stand-in. Calls within one stand-in become a
// single frame, since their number changes with inlining from build to build.
void ReplaceFrames(const std::vector<std::optional<FrameId>>& stand_ins,
                   Profile& profile) {
  const auto stacks = std::exchange(profile.stacks, {});
  std::vector<StackId> new_ids(stacks.size());
  for (uint32_t i = 1; i < stacks.size(); ++i) {
    const Stack& stack = stacks[StackId(i)];
    const StackId parent = new_ids[stack.parent.value()];
    const std::optional<FrameId> stand_in = stand_ins[stack.frame.value()];
    new_ids[i] =
        stand_in == profile.stacks[parent].frame
            ? parent
            : profile.stacks.Intern({parent, stand_in.value_or(stack.frame)});
  }
  for (Sample sample : std::exchange(profile.samples, {})) {
    sample.stack = new_ids[sample.stack.value()];
    profile.AddSample(sample);
  }
}

void ApplyRows(const UnnamedCodeByFile& files, size_t side, Profile& profile) {
  std::vector<std::optional<FrameId>> stand_ins;
  const uint32_t frame_count = profile.frames.size();
  for (const auto& [file, code] : files) {
    const std::vector<FrameId>& frames = code.sides[side].frames;
    if (frames.empty()) continue;
    if (!code.is_same_build) {
      const StringId name = profile.InternString(code.row + " [all offsets]");
      const FrameId stand_in = profile.frames.Intern(
          {.module = profile.frames[frames[0]].module,
           .variant = name,
           .names = {.lines = {{profile.functions.Intern({name})}}}});
      stand_ins.resize(frame_count);
      for (const FrameId frame : frames) stand_ins[frame.value()] = stand_in;
    } else if (const auto& other = code.sides[1 - side];
               !other.frames.empty() && !other.has_function_starts) {
      // The other profile knows only addresses, so those are what compares.
      for (const FrameId frame : frames) {
        profile.frames.Mutable(frame).names.offset_in_symbol = 0;
      }
    }
  }
  if (!stand_ins.empty()) ReplaceFrames(stand_ins, profile);
}

}  // namespace

std::vector<std::string> AlignUnnamedCode(Profile& before, Profile& after) {
  const auto is_in_both = MatchBuilds(before, after);
  UnnamedCodeByFile files;
  const std::array samples = {
      CollectUnnamedCode(before, kBefore, is_in_both[kBefore], files),
      CollectUnnamedCode(after, kAfter, is_in_both[kAfter], files)};
  for (auto& [file, code] : files) code.row = file;
  PairRenamedFiles(samples, files);
  ApplyRows(files, kBefore, before);
  ApplyRows(files, kAfter, after);

  std::map<std::string, uint64_t> weights;
  for (const auto& [file, code] : files) {
    if (code.is_same_build) continue;
    weights[code.row] += code.sides[kBefore].weight + code.sides[kAfter].weight;
  }
  std::vector<std::string> rows;
  rows.reserve(weights.size());
  for (const auto& [row, weight] : weights) rows.push_back(row);
  std::ranges::sort(rows, {}, [&](const std::string& row) {
    return std::pair(~weights[row], absl::string_view(row));
  });
  return rows;
}

}  // namespace cairn
