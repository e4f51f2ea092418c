#include "userspace/formats/perf_script/stack_builder.h"

#include <ranges>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/table_budget.h"
#include "userspace/profile/frame_variant.h"
#include "userspace/profile/language_frames.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace cairn::perf_script {
namespace {

bool IsKernelAddress(uint64_t address) {
  // From the vsyscall page on come user code and the marks of failed walks.
  return address >= 0xff00'0000'0000'0000 && address < 0xffff'ffff'ff60'0000;
}

Module ModuleOf(const FrameLine& line) {
  const absl::string_view file = line.file;
  const absl::string_view base = file.substr(file.rfind('/') + 1);
  if (absl::StartsWith(base, "vmlinux") || absl::StartsWith(file, "[kernel") ||
      (file.empty() && IsKernelAddress(line.address))) {
    return {.kind = ModuleKind::kKernel, .path = "[kernel]"};
  }
  if (IsKernelAddress(line.address) || absl::EndsWith(base, ".ko") ||
      absl::StrContains(base, ".ko.")) {
    return {.kind = ModuleKind::kKernelModule, .path = std::string(file)};
  }
  if ((absl::StartsWith(base, "perf-") && absl::EndsWith(base, ".map")) ||
      absl::StartsWith(base, "jitted-") || file == "//anon") {
    return {.kind = ModuleKind::kJit, .path = "[jit]"};
  }
  if (file == "[vdso]") return {.kind = ModuleKind::kVdso, .path = "[vdso]"};
  if (!file.empty()) {
    return {.kind = ModuleKind::kFile, .path = std::string(file)};
  }
  if (line.name.empty()) return {.path = "[unknown]"};
  return {.kind = ModuleKind::kNamesOnly, .path = kImportedModule};
}

}  // namespace

StackBuilder::Digest StackBuilder::DigestOf(absl::string_view line,
                                            uint64_t seed) {
  const XXH128_hash_t digest =
      XXH3_128bits_withSeed(line.data(), line.size(), seed);
  return {digest.low64, digest.high64};
}

StackBuilder::LineId StackBuilder::Remember(Digest key, const KnownLine& line) {
  bytes_ += 2 * sizeof(key) + sizeof(line);
  lines_.push_back(line);
  return ids_[key] = lines_.size() - 1;
}

bool StackBuilder::AddFrame(absl::string_view line) {
  if (line.empty()) return false;
  const Digest key = DigestOf(line, 0);
  if (const auto known = ids_.find(key); known != ids_.end()) {
    path_.push_back(known->second);
    __builtin_prefetch(&lines_[known->second]);  // For Finish.
    return true;
  }
  const std::optional<FrameLine> parsed = ParseFrame(line);
  if (!parsed) return false;
  KnownLine known{.address = parsed->address,
                  .module = profile_.modules.Intern(ModuleOf(*parsed)),
                  .is_inlined = parsed->is_inlined};
  bytes_ += parsed->name.size() + parsed->file.size();
  if (!parsed->name.empty()) {
    known.source = {profile_.functions.Intern(
        {.name = profile_.InternString(parsed->name)})};
    profile_.modules.Mutable(known.module).name_source = "perf script";
  }
  path_.push_back(Remember(key, known));
  return true;
}

bool StackBuilder::AddSourceNote(absl::string_view line) {
  const std::optional<SourceNote> note = ParseSourceNote(line);
  if (!note || path_.empty()) return false;
  const Digest key = DigestOf(line, path_.back() + 1);
  if (const auto known = ids_.find(key); known != ids_.end()) {
    path_.back() = known->second;
    return true;
  }
  KnownLine noted = lines_[path_.back()];
  noted.frame.reset();
  noted.is_inlined |= note->is_inlined;
  if (noted.source) {
    bytes_ += note->file.size();
    noted.source->file = profile_.InternString(note->file);
    noted.source->line = note->line;
  }
  path_.back() = Remember(key, noted);
  return true;
}

FrameId StackBuilder::InternFrame(absl::Span<const LineId> lines) {
  Frame frame{lines_[lines.back()].module};
  for (const LineId id : lines) {
    if (lines_[id].source) frame.names.lines.push_back(*lines_[id].source);
  }
  const std::string variant = SpellLines(profile_, frame.names);
  bytes_ += variant.size() + lines.size() * sizeof(SourceLine);
  frame.variant = profile_.InternString(variant);
  return profile_.frames.Intern(std::move(frame));
}

FrameId StackBuilder::FrameOf(absl::Span<const LineId> lines) {
  if (lines.size() == 1) {
    std::optional<FrameId>& frame = lines_[lines[0]].frame;
    if (!frame) frame = InternFrame(lines);
    return *frame;
  }
  key_.assign(lines.begin(), lines.end());
  const auto [known, is_new] = inlining_frames_.try_emplace(key_);
  if (is_new) known->second = InternFrame(lines);
  return known->second;
}

absl::StatusOr<StackId> StackBuilder::Finish() {
  frames_.clear();
  for (size_t first = 0, last = 0; first < path_.size(); first = ++last) {
    // perf also calls a function inlined if its symbol has another name. Then
    // the next line has another address.
    while (last + 1 < path_.size() && lines_[path_[last]].is_inlined &&
           lines_[path_[last + 1]].address == lines_[path_[last]].address &&
           lines_[path_[last + 1]].source) {
      ++last;
    }
    if (last - first >= kMaxInlineDepth) {
      return absl::OutOfRangeError(absl::StrCat(
          "inlining is deeper than the limit of ", kMaxInlineDepth));
    }
    frames_.push_back(FrameOf({&path_[first], last - first + 1}));
  }
  path_.clear();
  StackId stack;
  for (const FrameId frame : std::views::reverse(frames_)) {
    stack = profile_.stacks.Intern({stack, frame});
  }
  return stack;
}

}  // namespace cairn::perf_script
