#include "userspace/formats/folded/reader.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/formats/folded/line.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/table_budget.h"
#include "userspace/formats/text_lines.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/sample_total.h"

namespace cairn {
namespace {

constexpr size_t kLayoutBytes = 256 << 10;

size_t CommonPrefixLength(absl::string_view a, absl::string_view b) {
  constexpr size_t kBlock = 16;
  const size_t limit = std::min(a.size(), b.size());
  size_t length = 0;
  while (length + kBlock <= limit &&
         std::memcmp(&a[length], &b[length], kBlock) == 0) {
    length += kBlock;
  }
  while (length < limit && a[length] == b[length]) ++length;
  return length;
}

// Builds a profile from lines of folded stacks, such as "main;work 12". Besides
// the profile, it keeps the total of the counts, to refuse an overflow, and the
// previous line with the stack at each of its frames, so that a prefix that two
// lines share is not looked up again.
class FoldedParser {
 public:
  FoldedParser(const ByteSource& source, bool has_two_counts)
      : budget_(source) {
    profile_.info.event = kUnknownEvent;
    profile_.info.event_unit = "count";
    profile_.modules.Intern(
        {.kind = ModuleKind::kNamesOnly, .path = kImportedModule});
    profile_.threads.Intern({});
    if (!has_two_counts) return;
    ImportedTypes& imported = profile_.info.imported;
    earlier_kind_ = imported.AddWithOwnMetric({kEarlierCounts, "count"});
    imported.types.push_back(
        {kLaterCounts, "count", Metric::kCpu, SampleType::Part::kCount, 1});
    imported.default_name = kLaterCounts;
  }

  absl::Status AddLine(absl::string_view text) {
    if (folded::SaysNothing(text)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const folded::Line line, folded::SplitLine(text));
    const uint64_t bytes_before = TableBytes();
    RETURN_IF_ERROR(earlier_kind_ ? AddTwoCounts(line) : AddOneCount(line));
    return budget_.Spend(TableBytes() - bytes_before);
  }

  bool has_rounded() const { return has_rounded_; }
  Profile Finish() && { return std::move(profile_); }

 private:
  struct Step {
    size_t end;  // Of the name, in the line.
    StackId stack;
  };

  absl::Status AddOneCount(const folded::Line& line) {
    ASSIGN_OR_RETURN(const StackId stack, StackOf(line.names));
    RETURN_IF_ERROR(Add({.stack = stack, .count = line.count.whole}));
    return Add({.stack = stack,
                .kind = SampleKind::kFraction,
                .count = 0,
                .weight = line.count.fraction});
  }

  absl::Status AddTwoCounts(const folded::Line& later) {
    const absl::StatusOr<folded::Line> earlier = folded::SplitLine(later.names);
    if (!earlier.ok()) {
      return absl::InvalidArgumentError(
          "it has one count, where the lines above it have two");
    }
    has_rounded_ |= earlier->count.fraction != 0 || later.count.fraction != 0;
    ASSIGN_OR_RETURN(const StackId stack, StackOf(earlier->names));
    RETURN_IF_ERROR(Add({.stack = stack, .count = later.count.Rounded()}));
    return Add({.stack = stack,
                .kind = *earlier_kind_,
                .count = 0,
                .weight = earlier->count.Rounded()});
  }

  absl::Status Add(const Sample& sample) {
    if (sample.count == 0 && sample.weight == 0) return absl::OkStatus();
    RETURN_IF_ERROR(total_.Add(sample));
    profile_.AddSample(sample);
    return absl::OkStatus();
  }

  uint64_t TableBytes() const {
    return name_bytes_ + profile_.frames.size() * TableBudget::kFrameBytes +
           profile_.stacks.size() * TableBudget::kStackBytes +
           profile_.samples.size() * TableBudget::kSampleBytes;
  }

  // Lines are mostly sorted, so most of a stack is that of the line before.
  absl::StatusOr<StackId> StackOf(absl::string_view names) {
    const size_t shared = CommonPrefixLength(names, previous_);
    while (!path_.empty() && path_.back().end >= shared) path_.pop_back();
    previous_.assign(names.data(), names.size());

    StackId stack = path_.empty() ? StackId() : path_.back().stack;
    size_t start = path_.empty() ? 0 : path_.back().end + 1;
    while (start < names.size()) {
      if (path_.size() == kMaxStackDepth) {
        return absl::OutOfRangeError(
            absl::StrCat("the stack is deeper than the limit of ",
                         kMaxStackDepth, " frames"));
      }
      const size_t end = std::min(names.find(';', start), names.size());
      stack = profile_.stacks.Intern(
          {stack, FrameNamed(names.substr(start, end - start))});
      path_.push_back({end, stack});
      start = end + 1;
    }
    return stack;
  }

  FrameId FrameNamed(absl::string_view text) {
    // Strings and frames come in step: frame n is named by string n + 1.
    const StringId name =
        profile_.InternString(text.empty() ? "[unknown]" : text);
    if (name.value() > profile_.frames.size()) {
      name_bytes_ += text.size();
      const FunctionId function = profile_.functions.Intern({.name = name});
      profile_.frames.Intern(
          {.variant = name, .names = {.lines = {{function}}}});
    }
    return FrameId(name.value() - 1);
  }

  Profile profile_;
  std::optional<SampleKind> earlier_kind_;  // If lines have two counts.
  bool has_rounded_ = false;
  SampleTotal total_;
  TableBudget budget_;
  uint64_t name_bytes_ = 0;
  std::string previous_;
  std::vector<Step> path_;
};

}  // namespace

absl::StatusOr<Profile> ReadFolded(ByteSource& source,
                                   const Messages& messages) {
  const folded::Layout layout =
      folded::FindLayout(PeekLines(source, kLayoutBytes));
  FoldedParser parser(source, layout.has_two_counts);
  RETURN_IF_ERROR(
      ForEachLine(source, [&](absl::string_view line, uint64_t number) {
        return number <= layout.banner_lines ? absl::OkStatus()
                                             : parser.AddLine(line);
      }));
  if (layout.banner_lines > 0) {
    constexpr size_t kShownBytes = 60;
    messages.warn(absl::StrCat(
        "skipped ", Counted(layout.banner_lines, "line", "lines"),
        " above the first stack, from '",
        ToPrintable(layout.first_banner_line.substr(0, kShownBytes)), "'"));
  }
  for (const std::string& doubt : layout.doubts) messages.note(doubt);
  if (parser.has_rounded()) {
    messages.warn("fractions are rounded, since its lines have two counts");
  }
  if (layout.has_two_counts) {
    messages.note(absl::StrCat(
        "each line has two counts, as difffolded.pl writes: they are the "
        "metrics ",
        kEarlierCounts, " and ", kLaterCounts,
        ", and 'cairn diff FILE' compares them"));
  }
  return std::move(parser).Finish();
}

}  // namespace cairn
