#include "userspace/cli/summary.h"

#include <algorithm>
#include <cstdio>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "userspace/base/text.h"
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

std::string NextCommand(const std::string& output_path, bool has_waits) {
  const std::string file = ToPrintable(QuoteForShell(output_path));
  const std::optional<ExportFormat> format = ExportFormatOfPath(output_path);
  if (!format) {
    return absl::StrCat("cairn report ", has_waits ? "--metric wall " : "",
                        file, "   or   cairn export -o flame.html ", file);
  }
  if (format->name == "html" || format->name == "svg")
    return "xdg-open " + file;
  // Folded waits are in microseconds, which would read back as samples.
  if ((format->name == "folded" && !has_waits) || format->name == "pprof") {
    return "cairn report " + file;
  }
  return "";
}

}  // namespace

void PrintCallCounts(const Profile& profile) {
  std::vector<TextRow> rows = SummaryRows(profile, ComputeStatistics(profile));
  // The rest is about names, which were given to the printer's tables.
  rows.resize(2);
  rows[0][0] = "Traced:";
  fputs(FormatTable(rows, 0).c_str(), stderr);
}

void PrintRecordingSummary(const Profile& profile,
                           const std::string& output_path) {
  const Statistics statistics = ComputeStatistics(profile);
  std::vector<TextRow> rows = SummaryRows(profile, statistics);
  if (output_path != "-" && !output_path.starts_with("/dev/")) {
    rows.push_back({"Wrote:", ToPrintable(output_path)});
    const std::string next =
        NextCommand(output_path, statistics.CountOf(Metric::kOffCpu) > 0);
    if (!next.empty()) rows.push_back({"Next:", next});
  }
  fputs(FormatTable(rows, 0).c_str(), stderr);
}

}  // namespace cairn
