#include "userspace/query/tables/info_formats.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/text.h"
#include "userspace/profile/columns.h"
#include "userspace/profile/metric.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/profile/views/statistics.h"
#include "userspace/query/tables/json_output.h"
#include "userspace/query/tables/summary.h"
#include "userspace/query/tables/text_table.h"

namespace cairn {
namespace {

// A later release may add to the enums that raw profiles store.
template <typename Enum, size_t kCount>
const char* NameOfEnum(Enum value, const char* const (&names)[kCount]) {
  const auto index = static_cast<size_t>(value);
  return index < kCount ? names[index] : "other";
}

const char* NameOfInputFormat(InputFormat format) {
  return NameOfEnum(format, {"raw", "pprof", "folded", "perf_script"});
}

const char* NameOfBuildIdKind(BuildIdKind kind) {
  return NameOfEnum(kind, {"none", "gnu", "go", "content_hash", "instance"});
}

const char* NameOfModuleKind(ModuleKind kind) {
  return NameOfEnum(kind, {"unknown", "file", "vdso", "jit", "kernel",
                           "kernel_module", "bpf", "names_only"});
}

std::vector<std::string> NamesOfMetrics(const Profile& profile) {
  std::vector<std::string> names;
  for (const Metric metric : MetricsOf(profile)) {
    names.push_back(MetricName(profile.info, metric));
  }
  return names;
}

int64_t TotalOf(const SampleColumn& column, const Profile& profile) {
  uint64_t total = 0;
  for (const Sample& sample : profile.samples) {
    total += column.ValueOf(sample, profile.info);
  }
  return static_cast<int64_t>(total);
}

// "contentions/count 12, delay/nanoseconds 3,400"
std::string DescribeSampleTypes(const Profile& profile) {
  return ToPrintable(absl::StrJoin(
      ColumnsOf(profile), ", ", [&](std::string* out, const auto& column) {
        const auto total = static_cast<uint64_t>(TotalOf(column, profile));
        const bool is_negative = total > INT64_MAX;
        absl::StrAppend(out, column.type.name, "/", column.type.unit,
                        is_negative ? " -" : " ",
                        WithCommas(is_negative ? -total : total));
      }));
}

Json SampleTypesAsJson(const Profile& profile) {
  Json list = Json::array();
  for (const SampleColumn& column : ColumnsOf(profile)) {
    list.push_back({{"name", column.type.name},
                    {"unit", column.type.unit},
                    {"total", TotalOf(column, profile)}});
  }
  return list;
}

// Heaviest first. Those that no stack passes through are left out.
std::vector<Statistics::OfModule> ListedModules(const Statistics& statistics) {
  std::vector<Statistics::OfModule> modules =
      statistics.ModulesBy(&Statistics::OfModule::frames);
  std::ranges::sort(modules, std::greater(), [](const auto& module) {
    return std::tuple(module.self_amount, module.frames, ~module.id.value());
  });
  return modules;
}

template <typename Value>
std::string JoinPairs(const std::map<std::string, Value>& pairs,
                      absl::string_view between) {
  return ToPrintable(absl::StrJoin(pairs, ", ", absl::PairFormatter(between)));
}

std::vector<TextRow> RowsOfRecording(const Inputs& inputs) {
  const ProfileInfo& info = inputs.profile.info;
  std::string format = NameOfInputFormat(inputs.format);
  if (inputs.format == InputFormat::kRaw) {
    absl::StrAppend(&format, " profile, version ", inputs.raw_version);
  }
  if (inputs.files > 1) absl::StrAppend(&format, "; ", inputs.files, " files");
  if (inputs.cut_short) format += "; the recording did not finish";
  std::vector<TextRow> rows = {{"Format:", format}};
  if (info.start_unix_ns > 0) rows.push_back({"Started:", DescribeStart(info)});
  if (const std::string event = DescribeEvent(inputs.profile); !event.empty()) {
    rows.push_back({"Event:", event});
  }
  for (const auto& [key, value] : info.properties) {
    std::string heading = ToPrintable(key) + ":";
    std::ranges::replace(heading, '_', ' ');
    heading[0] = absl::ascii_toupper(heading[0]);
    rows.push_back({heading, ToPrintable(value)});
  }
  if (!info.labels.empty())
    rows.push_back({"Labels:", JoinPairs(info.labels, "=")});
  return rows;
}

std::string TableOfModules(const Profile& profile,
                           const Statistics& statistics) {
  std::vector<TextRow> rows = {
      {statistics.CountOf(statistics.self_metric) == statistics.samples
           ? "SELF"
           : absl::AsciiStrToUpper(absl::StrCat(
                 "self ", MetricName(profile.info, statistics.self_metric))),
       "UNNAMED", "BUILD ID", "MODULE", "NAMES FROM"}};
  for (const Statistics::OfModule& entry : ListedModules(statistics)) {
    const Module& module = profile.modules[entry.id];
    std::string id = ToPrintable(module.build_id.ToString());
    if (module.build_id.kind == BuildIdKind::kContentHash)
      id += " (content hash)";
    if (id.empty() || module.build_id.kind == BuildIdKind::kInstance) id = "-";
    std::string source = ToPrintable(module.name_source);
    if (source.empty()) {
      source =
          entry.unnamed_frames < entry.frames ? "the profile" : "none found";
    }
    rows.push_back(
        {FormatShare(entry.self_amount, statistics.amount),
         FormatShare(entry.unnamed_frames, entry.frames), id,
         module.path.empty() ? "[unknown]" : ToPrintable(module.path), source});
  }
  return rows.size() == 1 ? "" : "\n" + FormatTable(rows, 2);
}

// Null if it did no harm in this profile.
Json ProblemAsJson(Problem problem, uint64_t harm) {
  if (problem == Problem::kNone || harm == 0) return nullptr;
  const ProblemText text = Describe(problem);
  return {{"cause", std::string(text.key)},
          {"message", std::string(text.cause)},
          {"cure", std::string(text.cure)}};
}

Json ModulesAsJson(const Profile& profile, const Statistics& statistics) {
  Json list = Json::array();
  for (const Statistics::OfModule& entry : ListedModules(statistics)) {
    const Module& module = profile.modules[entry.id];
    list.push_back(
        {{"path", module.path},
         {"build_id", module.build_id.ToString()},
         {"build_id_kind", NameOfBuildIdKind(module.build_id.kind)},
         {"kind", NameOfModuleKind(module.kind)},
         {"name_source",
          module.name_source.empty() ? Json() : Json(module.name_source)},
         {"self_samples", entry.self},
         {"unnamed_share", Percent(entry.unnamed_frames, entry.frames) / 100},
         {"stopped_walks", entry.stopped_walks},
         {"why_no_rules",
          ProblemAsJson(module.why_no_rules, entry.stopped_walks)},
         {"why_no_names",
          ProblemAsJson(module.why_no_names, entry.unnamed_frames)}});
  }
  return list;
}

}  // namespace

std::string FormatInfoAsText(const Inputs& inputs) {
  const Profile& profile = inputs.profile;
  const Statistics statistics = ComputeStatistics(profile);
  std::vector<TextRow> rows = RowsOfRecording(inputs);
  for (TextRow& row : SummaryRows(profile, statistics, SIZE_MAX)) {
    rows.push_back(std::move(row));
  }
  if (statistics.complete_share()) {
    rows.push_back({"Stop reasons:", JoinPairs(statistics.stop_reasons, " ")});
  }
  if (!profile.info.counters.empty()) {
    rows.push_back({"Counters:", JoinPairs(profile.info.counters, " ")});
  }
  if (!profile.samples.empty()) {
    rows.push_back({"Metrics:", absl::StrJoin(NamesOfMetrics(profile), ", ")});
  }
  if (!profile.info.imported.types.empty()) {
    rows.push_back({"Sample types:", DescribeSampleTypes(profile)});
  }
  return FormatTable(rows, 0) + TableOfModules(profile, statistics);
}

std::string FormatInfoAsJson(const Inputs& inputs) {
  const Profile& profile = inputs.profile;
  const ProfileInfo& info = profile.info;
  const Statistics statistics = ComputeStatistics(profile);
  const std::optional<double> complete = statistics.complete_share();
  Json json = {{"format", NameOfInputFormat(inputs.format)},
               {"format_version", inputs.raw_version},
               {"cut_short", inputs.cut_short},
               {"start_unix_ns", info.start_unix_ns},
               {"duration_ns", info.duration_ns},
               {"event", info.event},
               {"event_unit", info.event_unit},
               {"period", info.period},
               {"metrics", NamesOfMetrics(profile)},
               {"sample_types", SampleTypesAsJson(profile)},
               {"samples", statistics.samples}};
  for (const SampleKindRow& row : kSampleKinds) {
    if (row.kind == SampleKind::kFraction) continue;
    json["samples_by_kind"][std::string(row.name)] =
        statistics.of(row.kind).count;
    if (!row.weight_key.empty())
      json[std::string(row.weight_key)] = statistics.of(row.kind).weight;
  }
  json.update(Json{{"lost", statistics.lost},
                   {"lost_by_cause", info.lost},
                   {"counters", info.counters},
                   {"stop_reasons", statistics.stop_reasons},
                   {"complete_share", complete ? Json(*complete) : Json()},
                   {"unnamed_share", statistics.unnamed_share()},
                   {"processes", statistics.processes},
                   {"threads", statistics.threads},
                   {"properties", info.properties},
                   {"labels", info.labels},
                   {"modules", ModulesAsJson(profile, statistics)}});
  return FormatJson(json);
}

}  // namespace cairn
