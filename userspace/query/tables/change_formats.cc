#include "userspace/query/tables/change_formats.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "userspace/query/tables/json_output.h"
#include "userspace/query/tables/text_table.h"

namespace cairn {
namespace {

std::string HeadingOf(const ChangeReport& report) {
  const Comparison& comparison = report.comparison;
  const auto describe = [](const Comparison::Side& side) {
    return side.measure.FormatWithUnit(side.whole);
  };
  std::string heading = absl::StrCat(
      report.subject, ": ", describe(comparison.before()), " before, ",
      describe(comparison.after()), " after; ", comparison.DescribeWhole());
  if (std::abs(report.stretch - 1) > 1e-4) {
    absl::StrAppend(&heading, " (earlier amounts are scaled from ",
                    FormatDuration(report.before.recorded_ns),
                    " of recording to ",
                    FormatDuration(report.after.recorded_ns), ")");
  }
  if (comparison.absolute()) {
    return heading + "; changes are in percent of the earlier total";
  }
  absl::StrAppend(&heading, "; shares are of each one's own total");
  return comparison.JudgeWhole().IsNoise()
             ? heading
             : heading + ", so use --absolute to see where it changed";
}

void AddCells(const Comparison& comparison, const Change& change,
              TextRow& row) {
  const double whole = comparison.base();
  for (const double figure : {change.before, change.after}) {
    row.push_back(comparison.absolute()
                      ? comparison.Format(figure * whole)
                      : absl::StrFormat("%.2f%%", 100 * figure));
  }
  row.push_back(absl::StrFormat("%+.2f%%", 100 * change.difference()));
}

std::string MarkedVerdict(const FunctionChange& function) {
  const bool is_one_sided = function.is_new() || function.is_gone();
  if (!is_one_sided || !function.telling().IsNoise()) {
    return std::string(function.Verdict());
  }
  return function.is_new() ? "noise (new)" : "noise (gone)";
}

Json AmountsAsJson(const Comparison& comparison, uint64_t before,
                   uint64_t after) {
  const Change amounts = comparison.JudgeAmounts(before, after);
  const Change shares = comparison.JudgeShares(before, after);
  return {{"before", comparison.before().Scaled(before)},
          {"after", comparison.after().Scaled(after)},
          {"change", amounts.difference()},
          {"is_noise", amounts.IsNoise()},
          {"share_before", shares.before},
          {"share_after", shares.after}};
}

Json FunctionsAsJson(const Comparison& comparison,
                     absl::Span<const FunctionChange> functions) {
  Json list = Json::array();
  for (const FunctionChange& function : functions) {
    const CallTree::Name& name = comparison.tree().names[function.name];
    list.push_back({{"name", name.text},
                    {"module", name.module},
                    {"verdict", std::string(function.Verdict())},
                    {"new", function.is_new()},
                    {"gone", function.is_gone()},
                    {"self", AmountsAsJson(comparison, function.before.self,
                                           function.after.self)},
                    {"total", AmountsAsJson(comparison, function.before.total,
                                            function.after.total)}});
  }
  return list;
}

}  // namespace

std::string FormatChangesAsText(const ChangeReport& report) {
  std::vector<TextRow> rows = {{"SELF BEFORE", "AFTER", "CHANGE",
                                "TOTAL BEFORE", "AFTER", "CHANGE", "VERDICT"}};
  const std::vector<CallTree::Name>& names = report.comparison.tree().names;
  // Only its file tells a language function from others of its name.
  const bool has_modules = std::ranges::any_of(
      names, [](const CallTree::Name& name) { return !name.file.empty(); });
  if (has_modules) rows[0].emplace_back("MODULE");
  rows[0].emplace_back("FUNCTION");
  for (const FunctionChange& function : report.functions) {
    TextRow& row = rows.emplace_back();
    AddCells(report.comparison, function.self, row);
    AddCells(report.comparison, function.total, row);
    row.push_back(MarkedVerdict(function));
    if (has_modules) row.push_back(names[function.name].module);
    row.push_back(names[function.name].text);
  }
  return absl::StrCat(HeadingOf(report), "\n\n", FormatTable(rows, 6));
}

std::string FormatChangesAsJson(const ChangeReport& report) {
  const Comparison& comparison = report.comparison;
  Json gate;
  if (const auto& regressions = report.regressions) {
    gate = {
        {"fail_above", regressions->limit_percent},
        {"failed", regressions->any()},
        {"total_failed", regressions->in_whole},
        {"functions", FunctionsAsJson(comparison, regressions->in_functions)}};
  }
  return FormatJson(
      {{"metric", comparison.after().measure.name()},
       {"unit", std::string(comparison.unit())},
       {"absolute", comparison.absolute()},
       {"before", CoverageAsJson(report.before)},
       {"after", CoverageAsJson(report.after)},
       {"before_scaled_by", report.stretch},
       {"total", AmountsAsJson(comparison, comparison.before().whole,
                               comparison.after().whole)},
       {"gate", gate},
       {"functions", FunctionsAsJson(comparison, report.functions)}});
}

std::string DescribeRegressions(const Comparison& comparison,
                                const Regressions& regressions) {
  constexpr size_t kMostListed = 5;
  const std::string limit = absl::StrFormat(
      "more than %g%% of the earlier total", regressions.limit_percent);
  if (!regressions.any()) {
    return absl::StrCat("passed: nothing grew by ", limit, ", beyond noise");
  }
  std::vector<std::string> parts;
  const auto add = [&](absl::string_view what, const Change& change) {
    parts.push_back(
        absl::StrFormat("%s (%+.2f%%)", what, 100 * change.difference()));
  };
  if (regressions.in_whole) add("the total", comparison.JudgeWhole());
  for (const FunctionChange& function : regressions.in_functions) {
    add(comparison.tree().DistinctText(function.name), function.self);
  }
  if (parts.size() > kMostListed + 1) {
    parts[kMostListed] =
        absl::StrCat("and ", parts.size() - kMostListed, " more");
    parts.resize(kMostListed + 1);
  }
  return absl::StrCat("failed: these grew by ", limit, ": ",
                      absl::StrJoin(parts, ", "));
}

}  // namespace cairn
