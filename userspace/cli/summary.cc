#include "userspace/cli/summary.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"
#include "userspace/base/text.h"
#include "userspace/cli/command.h"
#include "userspace/profile/metric.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/query/export/exporters.h"
#include "userspace/query/tables/summary.h"

namespace cairn {
namespace {

std::string QuoteForShell(const std::string& path) {
  const bool is_plain = std::ranges::all_of(path, [](char c) {
    return absl::ascii_isalnum(c) ||
           absl::string_view("/._-+,:@").find(c) != absl::string_view::npos;
  });
  std::string word = (path.starts_with('-') ? "./" : "") + path;
  if (is_plain) return word;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

// The flags that show what a recording was made for, each with a space after
// it.
absl::string_view TellingFlags(const ProfileInfo& info, bool has_waits) {
  if (info.traced_allocations()) return "--metric live ";
  if (!info.Get(Property::kWakers).empty()) return "--wakers ";
  return has_waits ? "--metric wall " : "";
}

std::string NextCommand(const std::string& output_path,
                        absl::string_view flags) {
  const std::string file = ToPrintable(QuoteForShell(output_path));
  const std::optional<ExportFormat> format = ExportFormatOfPath(output_path);
  if (!format) {
    return absl::StrCat("cairn report ", flags, file,
                        "   or   cairn export -o flame.html ", file);
  }
  if (format->name == "html" || format->name == "svg")
    return "xdg-open " + file;
  // Folded microseconds or bytes would read back as samples.
  if ((format->name == "folded" && flags.empty()) || format->name == "pprof") {
    return "cairn report " + file;
  }
  return "";
}

bool HasMisleadingEnding(const std::string& path) {
  constexpr absl::string_view kNeutral[] = {".cairn", ".raw", ".bin", ".out",
                                            ".tmp",   ".old", ".new"};
  const std::string ending =
      absl::AsciiStrToLower(std::filesystem::path(path).extension().native());
  // A date or a number after the dot names no format.
  return ending.size() > 1 && absl::ascii_isalpha(ending[1]) &&
         !absl::c_linear_search(kNeutral, ending) && !ExportFormatOfPath(path);
}

// The hooks run with interrupts off, so a timer that falls due meanwhile fires
// where the scheduler turns them on again.
uint64_t CountSamplesInSwitches(const Profile& profile) {
  uint64_t count = 0;
  for (const Sample& sample : profile.samples) {
    if (sample.kind != SampleKind::kCpu || sample.stack == StackId()) continue;
    const SourceLines& leaf =
        profile.frames[profile.stacks[sample.stack].frame].names.lines;
    if (!leaf.empty() &&
        absl::StartsWith(
            profile.text(profile.functions[leaf.back().function].name),
            "finish_task_switch")) {
      count += sample.count;
    }
  }
  return count;
}

// Says, above the row of the waits, what has become of the CPU profile.
void AddCpuRows(const Profile& profile, const Statistics& statistics,
                std::vector<TextRow>& rows) {
  const Statistics::OfKind& cpu = statistics.of(SampleKind::kCpu);
  std::vector<TextRow> added = {
      {"On CPU:",
       absl::StrCat(FormatDuration(cpu.weight), " in ",
                    Counted(cpu.count, "sample", "samples"),
                    "; --metric cpu shows this, off-cpu the waits, and wall "
                    "both")}};
  if (const uint64_t switching = CountSamplesInSwitches(profile)) {
    added.push_back(
        {"", absl::StrFormat("%.1f%% of them are in finish_task_switch, which "
                             "includes the cost of --off-cpu itself",
                             Percent(switching, cpu.count))});
  }
  const auto waits = std::ranges::find_if(
      rows, [](const TextRow& row) { return row[0] == "Off CPU:"; });
  rows.insert(waits, added.begin(), added.end());
}

// Those in the kernel's handling of a breakpoint, a single step or a uprobe.
uint64_t CountSamplesInProbes(const Profile& profile) {
  static const LazyRE2 kTraps = {
      "uprobe|uretprobe|exc_int3|exc_debug|el0_(dbg|brk|softstp)"};
  std::vector<bool> is_in_probe(profile.stacks.size());
  for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
    const Stack& stack = profile.stacks[StackId(i)];
    const Frame& frame = profile.frames[stack.frame];
    is_in_probe[i] =
        is_in_probe[stack.parent.value()] ||
        (profile.modules[frame.module].in_kernel() &&
         !frame.names.lines.empty() &&
         RE2::PartialMatch(
             NameOfFunction(profile, frame.names.lines.back().function),
             *kTraps));
  }
  uint64_t count = 0;
  for (const Sample& sample : profile.samples) {
    if (sample.kind == SampleKind::kCpu && is_in_probe[sample.stack.value()])
      count += sample.count;
  }
  return count;
}

// Says, below the row of the heap, what the probes did to the program.
void AddHeapCost(const Profile& profile, const Statistics& statistics,
                 std::vector<TextRow>& rows) {
  const auto heap = std::ranges::find_if(
      rows, [](const TextRow& row) { return row[0] == "Heap:"; });
  if (heap == rows.end()) return;
  const uint64_t calls = profile.info.Get(Counter::kHeapCalls);
  if (calls == 0) {
    rows.insert(
        heap + 1,
        {"Warning:",
         "no call of malloc was seen; the heaps of Go and Java do not use it"});
    return;
  }
  std::string cost = absl::StrCat(Counted(calls, "call", "calls"),
                                  " to the allocator trapped into the kernel, "
                                  "for about a microsecond each or more");
  if (const uint64_t trapped = CountSamplesInProbes(profile)) {
    absl::StrAppendFormat(
        &cost, "; at least %.0f%% of the CPU samples are in those traps",
        Percent(trapped, statistics.of(SampleKind::kCpu).count));
  }
  rows.insert(heap + 1, {"Cost:", cost});
}

void AddDiagnosis(const std::optional<Diagnosis>& diagnosis,
                  std::vector<TextRow>& rows) {
  if (!diagnosis) return;
  rows.push_back({diagnosis->is_nearly_empty ? "Why:" : "Warning:",
                  ToPrintable(diagnosis->why)});
  rows.push_back({"Try:", ToPrintable(diagnosis->cure)});
}

}  // namespace

void PrintCallCounts(const Profile& profile,
                     const std::optional<Diagnosis>& diagnosis) {
  std::vector<TextRow> rows = SummaryRows(profile, ComputeStatistics(profile));
  // The rest is about names, which were given to the printer's tables.
  rows.resize(2);
  rows[0][0] = "Traced:";
  AddDiagnosis(diagnosis, rows);
  fputs(FormatTable(rows, 0).c_str(), stderr);
}

void PrintRecordingSummary(const Profile& profile,
                           const std::string& output_path,
                           const std::optional<Diagnosis>& diagnosis) {
  const Statistics statistics = ComputeStatistics(profile);
  const bool has_waits = statistics.CountOf(Metric::kOffCpu) > 0;
  const bool is_nearly_empty = diagnosis && diagnosis->is_nearly_empty;
  std::vector<TextRow> rows = SummaryRows(profile, statistics);
  if (has_waits) AddCpuRows(profile, statistics, rows);
  AddHeapCost(profile, statistics, rows);
  if (output_path != "-" && !output_path.starts_with("/dev/")) {
    rows.push_back({"Wrote:", absl::StrCat(ToPrintable(output_path),
                                           HasMisleadingEnding(output_path)
                                               ? ", as a raw profile"
                                               : "")});
    const std::string next =
        NextCommand(output_path, TellingFlags(profile.info, has_waits));
    if (!next.empty() && !is_nearly_empty) rows.push_back({"Next:", next});
  }
  AddDiagnosis(diagnosis, rows);
  fputs(FormatTable(rows, 0).c_str(), stderr);
}

void WarnOfMisleadingEnding(const std::string& output_path) {
  if (!HasMisleadingEnding(output_path)) return;
  PrintWarning(absl::StrCat(
      output_path, " will be a raw profile, since cairn writes no ",
      std::filesystem::path(output_path).extension().native(),
      " format; for other tools, end the name in .pb.gz, .folded, .speedscope, "
      ".html or .svg"));
}

}  // namespace cairn
