#include "userspace/query/tables/report_formats.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/text.h"
#include "userspace/profile/views/statistics.h"
#include "userspace/query/tables/json_output.h"
#include "userspace/query/tables/text_table.h"

namespace cairn {
namespace {

using Row = Ranking::Row;

struct Column {
  std::string title;
  std::function<std::string(const Row&)> cell;
};

std::string TitleOfAmount(const Measure& measure) {
  return measure.is_time() ? "TIME" : absl::AsciiStrToUpper(measure.unit());
}

std::string ListPids(const Row& row) {
  constexpr size_t kMostListed = 3;
  const size_t listed = std::min(row.pids.size(), kMostListed);
  return absl::StrCat(
      absl::StrJoin(row.pids.begin(), row.pids.begin() + listed, ","),
      listed < row.pids.size() ? absl::StrCat(",+", row.pids.size() - listed)
                               : "");
}

std::vector<Column> NumberColumns(const Ranking& ranking) {
  const Measure& measure = ranking.measure;
  const bool has_total = ranking.by.is_by_code();
  std::vector<Column> columns = {
      {has_total ? "SELF" : "SHARE",
       [&](const Row& row) { return FormatShare(row.self, ranking.whole); }}};
  if (has_total) {
    columns.push_back({"TOTAL", [&](const Row& row) {
                         return FormatShare(row.total, ranking.whole);
                       }});
  }
  columns.push_back(
      {has_total && measure.is_time() ? "SELF TIME" : TitleOfAmount(measure),
       [&](const Row& row) { return measure.Format(row.self); }});
  for (const SampleKindRow& kind : kSampleKinds) {
    if (!measure.has_waits() || !IsWait(kind.kind)) continue;
    columns.push_back({absl::AsciiStrToUpper(kind.name), [&](const Row& row) {
                         return measure.Format(
                             row.kinds[static_cast<size_t>(kind.kind)]);
                       }});
  }
  return columns;
}

// Those that any row has something in, and then the rows' names.
std::vector<Column> TextColumns(const Ranking& ranking) {
  std::vector<Column> columns = {{"PID", ListPids},
                                 {"TID",
                                  [](const Row& row) {
                                    return row.tid == 0 ? ""
                                                        : absl::StrCat(row.tid);
                                  }},
                                 {"PROCESS", &Row::process},
                                 {"THREAD", &Row::thread},
                                 {"WAITS IN", &Row::waits_in},
                                 {"MODULE", &Row::module}};
  std::erase_if(columns, [&](const Column& column) {
    return std::ranges::all_of(
        ranking.rows, [&](const Row& row) { return column.cell(row).empty(); });
  });
  const Grouping& by = ranking.by;
  columns.push_back({absl::AsciiStrToUpper(by.kind == Grouping::kLabel
                                               ? ToPrintable(by.label_key)
                                               : by.ToString()),
                     &Row::name});
  return columns;
}

Json HeadingAsJson(const Profile& profile, const Coverage& coverage,
                   const Measure& measure, uint64_t whole) {
  Json json = {{"metric", measure.name()},
               {"event", profile.info.event},
               {"unit", std::string(measure.unit())},
               {"total", measure.ToUnits(whole)},
               {"lost", CountLost(profile.info)}};
  json.update(CoverageAsJson(coverage));
  return json;
}

Json RowAsJson(const Ranking& ranking, const Row& row) {
  const Measure& measure = ranking.measure;
  Json json = {{"name", row.name},
               {"self", measure.ToUnits(row.self)},
               {"self_share", Percent(row.self, ranking.whole) / 100},
               {"total", measure.ToUnits(row.total)},
               {"total_share", Percent(row.total, ranking.whole) / 100}};
  for (const SampleKindRow& kind : kSampleKinds) {
    if (!measure.has_waits() || !IsWait(kind.kind)) continue;
    json[std::string(kind.name)] =
        measure.ToUnits(row.kinds[static_cast<size_t>(kind.kind)]);
  }
  for (const auto& [key, text] :
       {std::pair("module", &row.module), std::pair("file", &row.file),
        std::pair("process", &row.process), std::pair("thread", &row.thread),
        std::pair("waits_in", &row.waits_in)}) {
    if (!text->empty()) json[key] = *text;
  }
  if (!row.pids.empty()) json["pids"] = row.pids;
  if (row.tid != 0) json["tid"] = row.tid;
  return json;
}

const char* NameOf(Direction direction) {
  return direction == Direction::kCallers ? "callers" : "callees";
}

}  // namespace

std::string FormatAsText(const Ranking& ranking) {
  std::vector<Column> columns = NumberColumns(ranking);
  const size_t number_columns = columns.size();
  std::ranges::move(TextColumns(ranking), std::back_inserter(columns));
  std::vector<TextRow> rows(ranking.rows.size() + 1);
  for (const Column& column : columns) {
    rows[0].push_back(column.title);
    for (size_t i = 0; i < ranking.rows.size(); ++i) {
      rows[i + 1].push_back(column.cell(ranking.rows[i]));
    }
  }
  return FormatTable(rows, number_columns);
}

std::string FormatAsText(const Calls& calls) {
  std::vector<TextRow> rows = {
      {"SHARE", "OF ALL", TitleOfAmount(calls.measure),
       "FUNCTION, THEN ITS " + absl::AsciiStrToUpper(NameOf(calls.direction))}};
  for (const Calls::Row& row : calls.rows) {
    rows.push_back({FormatShare(row.amount, calls.in_function),
                    FormatShare(row.amount, calls.whole),
                    calls.measure.Format(row.amount),
                    std::string(2 * size_t{row.depth}, ' ') + row.name});
  }
  return FormatTable(rows, 3);
}

std::string FormatAsJson(const Ranking& ranking, const Profile& profile,
                         const Coverage& coverage) {
  Json json = HeadingAsJson(profile, coverage, ranking.measure, ranking.whole);
  json["by"] = ranking.by.ToString();
  Json& rows = json["rows"] = Json::array();
  for (const Row& row : ranking.rows) rows.push_back(RowAsJson(ranking, row));
  return FormatJson(json);
}

std::string FormatAsJson(const Calls& calls, const Profile& profile,
                         const Coverage& coverage) {
  Json json = HeadingAsJson(profile, coverage, calls.measure, calls.whole);
  json["by"] = NameOf(calls.direction);
  Json& rows = json["rows"];
  for (const Calls::Row& row : calls.rows) {
    rows.push_back({{"name", row.name},
                    {"module", row.module},
                    {"depth", row.depth},
                    {"total", calls.measure.ToUnits(row.amount)},
                    {"total_share", Percent(row.amount, calls.whole) / 100},
                    {"share", Percent(row.amount, calls.in_function) / 100}});
  }
  return FormatJson(json);
}

}  // namespace cairn
