#include "userspace/formats/perf_script/reader.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/formats/folded/line.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/perf_script/events.h"
#include "userspace/formats/perf_script/line.h"
#include "userspace/formats/perf_script/stack_builder.h"
#include "userspace/formats/table_budget.h"
#include "userspace/formats/text_lines.h"

namespace cairn {
namespace perf_script {
namespace {

// A process may be called "#1".
bool IsComment(absl::string_view line) {
  return line == "#" || absl::StartsWith(line, "# ");
}

// The --show-*-events flags add records that are no samples.
bool IsRecord(const Heading& heading) {
  return absl::StartsWith(heading.event.empty()
                              ? absl::StripLeadingAsciiWhitespace(heading.rest)
                              : heading.event,
                          "PERF_RECORD_");
}

// Builds a profile line by line. A sample stays open from its heading to the
// next, since blank lines may be missing or doubled in a file that was pasted
// somewhere. perf indents frames with a tab, but that may be gone too, so other
// lines are tried as a heading first.
class Parser {
 public:
  Parser(const ByteSource& source, const SampleHook& hook)
      : budget_(source), stacks_(profile_), events_(profile_, hook) {}

  absl::Status AddLine(absl::string_view line, uint64_t number) {
    if (line.empty()) {
      follows_gap_ = true;
      // Without headings, only a blank line ends a sample.
      return sample_ && !has_headings_ ? Close() : absl::OkStatus();
    }
    const bool follows_gap = std::exchange(follows_gap_, false);
    if (line[0] == '\t') return AddFrame(line, number);
    if (doubtful_) Skip(std::exchange(doubtful_, std::nullopt)->second);
    if (IsComment(line)) return AddComment(line);
    if (const std::optional<Heading> heading = ParseHeading(line)) {
      // Such as the last line of a file that was cut short.
      if (heading->event.empty() && events_.are_named() &&
          !IsRecord(*heading)) {
        Skip(number);
        is_skipping_ = true;
        return Close();
      }
      return Open(*heading);
    }
    if (sample_ && ParseFrame(line) && !(follows_gap && is_bare_)) {
      return AddFrame(line, number);
    }
    if (sample_ && !follows_gap && stacks_.AddSourceNote(line))
      return absl::OkStatus();
    if (follows_gap) {
      doubtful_.emplace(line, number);
    } else {
      Skip(number);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Profile> Finish(const WarningSink& warn) && {
    if (doubtful_) Skip(doubtful_->second);
    RETURN_IF_ERROR(Close());
    RETURN_IF_ERROR(events_.Finish());
    if (skipped_ > 0) {
      warn(absl::StrCat("skipped ", Counted(skipped_, "line", "lines"),
                        " that no sample of 'perf script' has, from line ",
                        first_skipped_));
    }
    return std::move(profile_);
  }

 private:
  void Skip(uint64_t number) {
    if (skipped_++ == 0) first_skipped_ = number;
  }

  // Such as "# hostname : web1", from `perf script --header`.
  absl::Status AddComment(absl::string_view line) {
    constexpr std::pair<const char*, Property> kProperties[] = {
        {"# hostname : ", Property::kHost},
        {"# os release : ", Property::kKernel},
        {"# arch : ", Property::kArch}};
    for (const auto& [prefix, property] : kProperties) {
      if (absl::ConsumePrefix(&line, prefix)) {
        profile_.info.Set(property, std::string(line));
        break;
      }
    }
    return absl::OkStatus();
  }

  absl::Status Open(const Heading& heading) {
    RETURN_IF_ERROR(Close());
    has_headings_ = true;
    is_bare_ = is_skipping_ = false;
    if (IsRecord(heading)) {
      absl::string_view rest = absl::StripLeadingAsciiWhitespace(heading.rest);
      if (uint32_t lost = 0;
          absl::ConsumePrefix(&rest, "PERF_RECORD_LOST lost ") &&
          absl::SimpleAtoi(rest, &lost)) {
        profile_.info.lost[KeyOf(LossCause::kRingFull)] += lost;
      }
      return absl::OkStatus();
    }
    const StringId comm = profile_.InternString(heading.comm);
    sample_ = {.thread = profile_.threads.Intern(
                   {heading.pid, heading.tid, comm, comm}),
               .cpu = heading.cpu.value_or(kNoCpu),
               .time_ns = heading.time_ns.value_or(kNoTime),
               .weight = heading.period};
    event_.assign(heading.event.data(), heading.event.size());
    has_heading_frame_ = stacks_.AddFrame(FrameInHeading(heading.rest));
    return absl::OkStatus();
  }

  absl::Status Close() {
    if (!sample_) return absl::OkStatus();
    ASSIGN_OR_RETURN(sample_->stack, stacks_.Finish());
    RETURN_IF_ERROR(events_.Add(event_, *std::exchange(sample_, std::nullopt)));
    const uint64_t bytes =
        stacks_.bytes() + profile_.frames.size() * TableBudget::kFrameBytes +
        profile_.stacks.size() * TableBudget::kStackBytes +
        (profile_.samples.size() + uint64_t{profile_.threads.size()}) *
            TableBudget::kSampleBytes;
    return budget_.Spend(bytes - std::exchange(bytes_spent_, bytes));
  }

  absl::Status AddFrame(absl::string_view line, uint64_t number) {
    if (is_skipping_ && !doubtful_) {
      Skip(number);
      return absl::OkStatus();
    }
    if (doubtful_ || !sample_) {
      const auto above = std::exchange(doubtful_, std::nullopt);
      const bool had_headings = has_headings_;
      RETURN_IF_ERROR(Open(above ? ParseBareHeading(above->first) : Heading()));
      has_headings_ = had_headings || above;
      is_bare_ = true;
      if (!sample_) return absl::OkStatus();
    }
    // With a call graph, an address in the heading is that of data.
    if (std::exchange(has_heading_frame_, false)) stacks_.Clear();
    if (!stacks_.AddFrame(line)) Skip(number);
    if (stacks_.depth() <= kMaxStackDepth) return absl::OkStatus();
    return absl::OutOfRangeError(absl::StrCat(
        "the stack is deeper than the limit of ", kMaxStackDepth, " frames"));
  }

  Profile profile_;
  TableBudget budget_;
  uint64_t bytes_spent_ = 0;
  StackBuilder stacks_;
  Events events_;
  // The open sample.
  std::optional<Sample> sample_;
  std::string event_;
  bool has_heading_frame_ = false;
  bool is_bare_ = false;      // Whether its heading had neither time nor event.
  bool is_skipping_ = false;  // The frames of a heading that was skipped.
  bool has_headings_ = false;
  bool follows_gap_ = true;
  // A line after a blank one, and its number. It is a heading if frames follow.
  std::optional<std::pair<std::string, uint64_t>> doubtful_;
  uint64_t skipped_ = 0;
  uint64_t first_skipped_ = 0;
};

}  // namespace
}  // namespace perf_script

bool LooksLikePerfScript(absl::string_view head) {
  for (size_t lines = 0; !head.empty() && lines <= kMaxBannerLines;) {
    const absl::string_view line = TakeLine(head);
    if (line.empty() || perf_script::IsComment(line)) continue;
    ++lines;
    const auto heading = perf_script::ParseHeading(line);
    if (heading && heading->time_ns && !absl::StrContains(heading->comm, ';')) {
      return true;
    }
    if (folded::SplitLine(line).ok()) {
      if (absl::StrContains(line, ';')) return false;
    } else if (line[0] == '\t' && perf_script::ParseFrame(line)) {
      return true;
    } else if (heading) {
      // A banner may well say "PID 12 sampled:", but no frame comes with that.
      absl::string_view below = head;
      absl::string_view next;
      while (next.empty() && !below.empty()) next = TakeLine(below);
      if (!perf_script::FrameInHeading(heading->rest).empty() ||
          (perf_script::ParseFrame(next) && !folded::SplitLine(next).ok())) {
        return true;
      }
    }
  }
  return false;
}

absl::StatusOr<Profile> ReadPerfScript(ByteSource& source,
                                       const SampleHook& hook,
                                       const Messages& messages) {
  perf_script::Parser parser(source, hook);
  RETURN_IF_ERROR(
      ForEachLine(source, [&](absl::string_view line, uint64_t number) {
        return parser.AddLine(line, number);
      }));
  return std::move(parser).Finish(messages.warn);
}

}  // namespace cairn
