#include "userspace/formats/html/html_writer.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "generated/viewer_page.h"
#include "userspace/base/text.h"
#include "userspace/formats/html/page_lines.h"
#include "userspace/formats/html/page_rows.h"
#include "userspace/formats/text_writer.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/profile/views/statistics.h"

// viewer/profile.js describes the data that is written here.

namespace cairn {
namespace {

using PageJson = nlohmann::json;

// `scales` turns an amount of each series into one of the measure.
PageJson DescribeMetric(absl::string_view name, const Measure& measure,
                        std::vector<double> scales) {
  // The page has one unit of time.
  const absl::string_view unit =
      measure.is_time() ? "microseconds" : measure.unit();
  for (double& scale : scales) {
    scale /= static_cast<double>(measure.is_time() ? NanosPerUnit(unit)
                                                   : measure.amount_per_unit());
  }
  return {{"name", std::string(name)},
          {"unit", std::string(unit)},
          {"scales", scales}};
}

double NanosPerCpuAmount(const Profile& profile, const Measure& cpu) {
  double nanos = 0;
  double amount = 0;
  for (const Sample& sample : profile.samples) {
    if (sample.kind != SampleKind::kCpu) continue;
    nanos += static_cast<double>(sample.weight);
    amount += static_cast<double>(cpu.AmountOf(sample));
  }
  return amount == 0 ? 0 : nanos / amount;
}

// The page knows metrics by name, so one that is taken gets its unit added.
void AddMetrics(const Profile& profile, const Measure& cpu, Metric shown,
                PageJson& data) {
  std::vector<Metric> metrics = MetricsOf(profile);
  if (std::ranges::count(metrics, shown) == 0) metrics.push_back(shown);
  std::ranges::sort(metrics);
  std::set<std::string> names;
  for (const Metric metric : metrics) {
    std::vector<double> scales(
        std::max(kSampleKindCount, static_cast<size_t>(metrics.back()) + 1));
    for (size_t kind = 0; kind < scales.size(); ++kind) {
      scales[kind] = MetricCounts(metric, static_cast<SampleKind>(kind));
    }
    if (metric == Metric::kWall) scales[0] = NanosPerCpuAmount(profile, cpu);
    const Measure measure(profile, metric);
    std::string name = measure.name();
    if (!names.insert(name).second) absl::StrAppend(&name, "/", measure.unit());
    if (metric == shown) data["metric"] = name;
    data["metrics"].push_back(DescribeMetric(name, measure, std::move(scales)));
  }
}

// "key=value", with those of the whole profile unless the thread has the key.
std::vector<std::string> LabelsOf(const Profile& profile,
                                  const Thread& thread) {
  std::map<std::string, std::string> labels = profile.info.labels;
  for (const auto& [key, value] : thread.labels) {
    labels[std::string(profile.text(key))] = std::string(profile.text(value));
  }
  std::vector<std::string> texts;
  texts.reserve(labels.size());
  for (const auto& [key, value] : labels) {
    texts.push_back(ToPrintable(absl::StrCat(key, "=", value)));
  }
  return texts;
}

// The place of `text` in `list`, which gets it if `places` has not seen it.
size_t PlaceInList(const std::string& text,
                   std::map<std::string, size_t>& places, PageJson& list) {
  const auto [place, is_new] = places.try_emplace(text, places.size());
  if (is_new) list.push_back(text);
  return place->second;
}

// Renumbers them, so that the page says nothing of threads that were filtered
// out.
void AddThreads(const Profile& profile, std::vector<PageRow>& rows,
                PageJson& data) {
  PageJson& threads = data["threads"] = PageJson::array();
  PageJson& all_labels = data["labels"] = PageJson::array();
  std::map<std::string, size_t> label_places;
  std::vector<std::optional<uint32_t>> numbers(profile.threads.size());
  for (PageRow& row : rows) {
    const Thread& thread = profile.threads[ThreadId(row.thread)];
    std::optional<uint32_t>& number = numbers[row.thread];
    row.thread = number.value_or(threads.size());
    if (std::exchange(number, row.thread)) continue;
    std::vector<size_t> labels;
    for (const std::string& label : LabelsOf(profile, thread)) {
      labels.push_back(PlaceInList(label, label_places, all_labels));
    }
    threads.push_back({{"pid", thread.pid},
                       {"tid", thread.tid},
                       {"process", NameOfTask(profile, thread.process_name)},
                       {"name", NameOfTask(profile, thread.thread_name)},
                       {"labels", labels}});
  }
}

std::vector<std::string> FactsOf(const Profile& profile, Metric shown) {
  const ProfileInfo& info = profile.info;
  std::vector<std::string> facts;
  // With one metric, the page has no buttons that would name it.
  if (IsImported(shown) && MetricsOf(profile).size() == 1) {
    facts.push_back(MetricName(info, shown));
  }
  if (info.start_unix_ns > 0) facts.push_back(DescribeStart(info));
  if (info.duration_ns > 0) facts.push_back(FormatDuration(info.duration_ns));
  if (std::string event = DescribeEvent(profile); !event.empty()) {
    facts.push_back(std::move(event));
  }
  if (const uint64_t lost = CountLost(info); lost > 0) {
    facts.push_back(WithCommas(lost) + " lost");
  }
  return facts;
}

PageJson DescribeComparison(const Comparison& comparison) {
  const Change whole = comparison.JudgeWhole();
  const char* direction = whole.difference() > 0 ? "grew" : "shrank";
  return {{"observations",
           {comparison.before().observations, comparison.after().observations}},
          {"noiseLimit", kNoiseLimit},
          {"absolute", comparison.absolute()},
          {"growth", whole.after},
          {"whole",
           {{"text", comparison.DescribeWhole()},
            {"verdict", whole.IsNoise() ? "noise" : direction}}}};
}

void AddNames(const CallTree& tree, PageJson& data) {
  std::map<std::string, size_t> modules;
  PageJson& names = data["names"];
  PageJson& name_modules = data["nameModules"];
  for (const CallTree::Name& name : tree.names) {
    names.push_back(name.text);
    name_modules.push_back(PlaceInList(name.module, modules, data["modules"]));
    if (!name.file.empty()) {
      data["sources"][std::to_string(names.size() - 1)] = name.Source();
    }
  }
}

void WriteNodes(const CallTree& tree, TextWriter& out) {
  for (uint32_t i = 0; i < tree.nodes.size(); ++i) {
    const CallTree::Node& node = tree.nodes[i];
    if (i > 0) {
      uint32_t levels = 0;
      for (uint32_t at = i - 1; at != node.parent; at = tree.nodes[at].parent) {
        ++levels;
      }
      if (levels > 0) out.Write(",-", levels);
      out.Write(",");
    }
    out.Write(static_cast<uint64_t>(node.role) * tree.names.size() + node.name);
  }
}

void WriteRows(const std::vector<PageRow>& rows, TextWriter& out) {
  const char* comma = "";
  uint32_t node = 0;
  for (const PageRow& row : rows) {
    out.Write(std::exchange(comma, ","), row.node - node, ",", row.thread, ",",
              row.series, ",", row.bucket, ",", row.span, ",", row.amount);
    node = row.node;
  }
}

void WriteLines(const std::vector<PageLine>& lines, TextWriter& out) {
  const char* comma = "";
  uint32_t name = 0;
  for (const PageLine& line : lines) {
    out.Write(std::exchange(comma, ","), line.name - name, ",", line.file, ",",
              line.line, ",", line.series, ",", line.self, ",", line.total);
    name = line.name;
  }
}

// The long lists of numbers bypass the JSON library, for speed.
absl::Status WritePage(PageJson data, const CallTree& tree,
                       const std::vector<PageRow>& rows, const PageLines& lines,
                       ByteSink& sink) {
  AddNames(tree, data);
  data["files"] = lines.files;
  TextWriter out(sink);
  // Without a '<', no name can end the script element or open a comment.
  out.Write(kViewerBeforeData, R"({"about":)",
            absl::StrReplaceAll(data.dump(), {{"<", "\\u003c"}}),
            R"(,"nodes":[)");
  WriteNodes(tree, out);
  out.Write(R"(],"rows":[)");
  WriteRows(rows, out);
  out.Write(R"(],"lines":[)");
  WriteLines(lines.lines, out);
  out.Write("]}", kViewerAfterData);
  return out.Finish();
}

}  // namespace

absl::Status WriteHtml(const Profile& profile, const View& view,
                       ByteSink& sink) {
  const CallTree tree = BuildCallTree({&profile}, view.WithStates(true));
  const Measure cpu(profile, Metric::kCpu);
  const Metric shown = view.metric ? *view.metric : DefaultMetric(profile);
  const TimeBuckets buckets = ChooseTimeBuckets(profile);
  const PageLines lines = MakePageLines(profile, view, tree, cpu);
  std::vector<PageRow> rows = MakePageRows(profile, tree, cpu, buckets);
  PageJson data = {{"title", TitleOf(profile)},
                   {"facts", FactsOf(profile, shown)},
                   {"buckets",
                    {{"start", buckets.start_ns},
                     {"width", buckets.width_ns},
                     {"count", buckets.count}}}};
  AddMetrics(profile, cpu, shown, data);
  AddThreads(profile, rows, data);
  return WritePage(std::move(data), tree, rows, lines, sink);
}

absl::Status WriteHtmlComparison(const Comparison& comparison,
                                 const std::string& title, ByteSink& sink) {
  const Comparison::Side& before = comparison.before();
  const Comparison::Side& after = comparison.after();
  std::vector<PageRow> rows;
  for (uint32_t node = 0; node < comparison.tree().nodes.size(); ++node) {
    for (const uint32_t series : {0, 1}) {
      const uint64_t amount = (series == 0 ? before : after).self[node];
      if (amount == 0) continue;
      rows.push_back({.node = node, .series = series, .amount = amount});
    }
  }
  std::vector<std::string> facts = {
      after.measure.name(),
      "before: " + before.measure.FormatWithUnit(before.whole),
      "after: " + after.measure.FormatWithUnit(after.whole)};
  if (!comparison.unlike_builds().empty()) {
    facts.emplace_back(kUnlikeBuildsLegend);
  }
  return WritePage({{"title", title},
                    {"facts", facts},
                    {"metrics",
                     {DescribeMetric("before", before.measure, {1, 0}),
                      DescribeMetric("after", after.measure, {0, 1})}},
                    {"metric", "after"},
                    {"threads", PageJson::array()},
                    {"labels", PageJson::array()},
                    {"buckets", {{"start", 0}, {"width", 0}, {"count", 0}}},
                    {"comparison", DescribeComparison(comparison)}},
                   comparison.tree(), rows, {}, sink);
}

}  // namespace cairn
