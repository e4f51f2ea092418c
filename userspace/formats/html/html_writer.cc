#include "userspace/formats/html/html_writer.h"

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "generated/viewer_page.h"
#include "userspace/base/text.h"
#include "userspace/formats/html/page_rows.h"
#include "userspace/formats/text_writer.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/profile/views/statistics.h"

// viewer/profile.js describes the data that is written here.

namespace cairn {
namespace {

using PageJson = nlohmann::json;

// `scales` turns an amount of each series into the measure's unit.
PageJson DescribeMetric(absl::string_view name, const Measure& measure,
                        std::array<double, kSampleKindCount> scales) {
  for (double& scale : scales) {
    scale /= static_cast<double>(measure.amount_per_unit());
  }
  return {{"name", std::string(name)},
          {"unit", std::string(measure.unit())},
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

PageJson DescribeMetrics(const Profile& profile, const Measure& cpu,
                         Metric shown) {
  PageJson metrics = PageJson::array();
  for (const Metric metric : kMetrics) {
    if (!OffersMetric(profile, metric) && metric != shown) continue;
    std::array<double, kSampleKindCount> scales{};
    for (size_t kind = 0; kind < scales.size(); ++kind) {
      scales[kind] = MetricCounts(metric, static_cast<SampleKind>(kind));
    }
    if (metric == Metric::kWall) scales[0] = NanosPerCpuAmount(profile, cpu);
    metrics.push_back(
        DescribeMetric(MetricName(metric), Measure(profile, metric), scales));
  }
  return metrics;
}

// Renumbers them, so that the page says nothing of threads that were filtered
// out.
PageJson DescribeThreads(const Profile& profile, std::vector<PageRow>& rows) {
  PageJson threads = PageJson::array();
  std::vector<std::optional<uint32_t>> numbers(profile.threads.size());
  for (PageRow& row : rows) {
    const Thread& thread = profile.threads[ThreadId(row.thread)];
    std::optional<uint32_t>& number = numbers[row.thread];
    row.thread = number.value_or(threads.size());
    if (std::exchange(number, row.thread)) continue;
    threads.push_back({{"pid", thread.pid},
                       {"tid", thread.tid},
                       {"process", NameOfTask(profile, thread.process_name)},
                       {"name", NameOfTask(profile, thread.thread_name)}});
  }
  return threads;
}

std::vector<std::string> FactsOf(const Profile& profile) {
  const ProfileInfo& info = profile.info;
  std::vector<std::string> facts;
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

void AddNames(const CallTree& tree, PageJson& data) {
  std::map<std::string, size_t> modules;
  PageJson& names = data["names"];
  PageJson& name_modules = data["nameModules"];
  for (const CallTree::Name& name : tree.names) {
    const auto [module, is_new] =
        modules.try_emplace(name.module, modules.size());
    if (is_new) data["modules"].push_back(name.module);
    names.push_back(name.text);
    name_modules.push_back(module->second);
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

// The long lists of numbers bypass the JSON library, for speed.
absl::Status WritePage(PageJson data, const CallTree& tree,
                       const std::vector<PageRow>& rows, ByteSink& sink) {
  AddNames(tree, data);
  TextWriter out(sink);
  // Without a '<', no name can end the script element or open a comment.
  out.Write(kViewerBeforeData, R"({"about":)",
            absl::StrReplaceAll(data.dump(), {{"<", "\\u003c"}}),
            R"(,"nodes":[)");
  WriteNodes(tree, out);
  out.Write(R"(],"rows":[)");
  const char* comma = "";
  uint32_t node = 0;
  for (const PageRow& row : rows) {
    out.Write(std::exchange(comma, ","), row.node - node, ",", row.thread, ",",
              row.series, ",", row.bucket, ",", row.span, ",", row.amount);
    node = row.node;
  }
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
  std::vector<PageRow> rows = MakePageRows(profile, tree, cpu, buckets);
  return WritePage({{"title", TitleOf(profile)},
                    {"facts", FactsOf(profile)},
                    {"metrics", DescribeMetrics(profile, cpu, shown)},
                    {"metric", std::string(MetricName(shown))},
                    {"threads", DescribeThreads(profile, rows)},
                    {"buckets",
                     {{"start", buckets.start_ns},
                      {"width", buckets.width_ns},
                      {"count", buckets.count}}}},
                   tree, rows, sink);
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
      std::string(MetricName(after.measure.metric())),
      "before: " + before.measure.FormatWithUnit(before.whole),
      "after: " + after.measure.FormatWithUnit(after.whole)};
  if (!comparison.unlike_builds().empty()) {
    facts.emplace_back(kUnlikeBuildsLegend);
  }
  return WritePage(
      {{"title", title},
       {"facts", facts},
       {"metrics",
        {DescribeMetric("before", before.measure, {1, 0}),
         DescribeMetric("after", after.measure, {0, 1})}},
       {"metric", "after"},
       {"threads", PageJson::array()},
       {"buckets", {{"start", 0}, {"width", 0}, {"count", 0}}},
       {"comparison",
        {{"observations", {before.observations, after.observations}},
         {"noiseLimit", kNoiseLimit}}}},
      comparison.tree(), rows, sink);
}

}  // namespace cairn
