#include "userspace/formats/pprof/writer.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/pprof/code_exporter.h"
#include "userspace/formats/pprof/schema.h"
#include "userspace/profile/merge/merge_info.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace pprof {
namespace {

using protozero::pbf_writer;

struct OutputColumn {
  absl::string_view type;
  absl::string_view unit;
  Metric metric;
  bool is_weight = false;
};

// The last column of a metric is the one that it shows.
std::vector<OutputColumn> ColumnsFor(const ProfileInfo& info,
                                     absl::Span<const Sample> samples,
                                     std::optional<Metric> asked) {
  const auto has = [&](Metric metric) {
    return metric == asked || std::ranges::any_of(samples, [&](auto& sample) {
             return MetricCounts(metric, sample.kind);
           });
  };
  std::vector<OutputColumn> columns;
  for (const MetricRow& row : kMetricRows) {
    OutputColumn weights{row.weight_column, row.weight_unit, row.metric, true};
    bool is_wanted = has(row.metric);
    if (row.metric == Metric::kCpu) {
      // A file needs a column, even if it has no samples.
      is_wanted |= std::ranges::none_of(kMetrics, [&](Metric other) {
        return other != Metric::kWall && has(other);
      });
      if (!info.event_is_time())
        weights = {info.event, info.event_unit, row.metric, true};
      if (info.event == kUnknownEvent) weights.type = "";
    } else if (row.metric == Metric::kWall) {
      is_wanted =
          asked == Metric::kWall ||
          (has(Metric::kCpu) && has(Metric::kOffCpu) && info.event_is_time());
    } else if (IsOfHeap(row.metric)) {
      // Also for a program that freed everything.
      is_wanted |= has(Metric::kAlloc) && has(Metric::kAllocObjects);
    }
    if (!is_wanted) continue;
    if (!row.count_column.empty())
      columns.push_back({row.count_column, "count", row.metric});
    if (!weights.type.empty()) columns.push_back(weights);
  }
  return columns;
}

// Builds one pprof message in memory. Samples are written as they come, and the
// tables of the locations and strings that they used follow in Finish.
class Encoder {
 public:
  Encoder(const Profile& profile, std::vector<OutputColumn> columns)
      : profile_(profile), columns_(std::move(columns)), code_(profile) {}

  void AddHeader(std::optional<Metric> asked) {
    const Metric first = columns_[0].metric;
    const OutputColumn* period = nullptr;
    const OutputColumn* shown = nullptr;
    for (const OutputColumn& column : columns_) {
      AddValueType(ProfileField::kSampleType, column);
      if (column.metric == first) period = &column;
      if (column.metric == asked.value_or(first)) shown = &column;
    }
    const ProfileInfo& info = profile_.info;
    if (IsOfHeap(first)) {
      AddValueType(ProfileField::kPeriodType, {"space", "bytes"});
      out_.add_uint64(ProfileField::kPeriod, AllocIntervalOf(info));
    } else {
      AddValueType(ProfileField::kPeriodType, *period);
      out_.add_uint64(
          ProfileField::kPeriod,
          first == Metric::kCpu && period->is_weight ? info.period : 1);
    }
    out_.add_uint64(ProfileField::kDefaultSampleType,
                    code_.IndexOf(shown->type));
    out_.add_int64(ProfileField::kTimeNanos, info.start_unix_ns);
    out_.add_int64(ProfileField::kDurationNanos, info.duration_ns);
    for (const auto& [cause, count] : info.lost) {
      if (count == 0) continue;
      out_.add_uint64(
          ProfileField::kComment,
          code_.IndexOf(absl::StrCat(count, " samples lost: ", cause)));
    }
  }

  void AddSample(const Sample& sample) {
    pbf_writer message(out_, ProfileField::kSample);
    numbers_.clear();
    for (const FrameId frame : profile_.FramesOf(sample.stack)) {
      numbers_.push_back(code_.LocationOf(frame));
    }
    const absl::string_view marker = StopMarker(sample.stop_reason);
    if (!marker.empty()) numbers_.push_back(code_.LocationOf(marker));
    message.add_packed_uint64(SampleField::kLocationId, numbers_.begin(),
                              numbers_.end());

    // An imported sample may have no weight of its own.
    const uint64_t weight =
        sample.weight == 0 && sample.kind == SampleKind::kCpu
            ? sample.count * profile_.info.period
            : sample.weight;
    numbers_.clear();
    for (const OutputColumn& column : columns_) {
      const uint64_t value = column.is_weight ? weight : sample.count;
      numbers_.push_back(MetricCounts(column.metric, sample.kind) ? value : 0);
    }
    message.add_packed_uint64(SampleField::kValue, numbers_.begin(),
                              numbers_.end());

    for (const std::string& label : LabelsOf(sample.thread)) {
      message.add_message(SampleField::kLabel, label);
    }
    if (IsWait(sample.kind)) {
      message.add_message(SampleField::kLabel,
                          Label(kStateLabel, LabelField::kText,
                                code_.IndexOf(RowOf(sample.kind).name)));
    }
  }

  std::string Finish() && {
    code_.Write(out_);
    return std::move(bytes_);
  }

 private:
  void AddValueType(uint32_t field, const OutputColumn& column) {
    pbf_writer message(out_, field);
    message.add_uint64(ValueTypeField::kType, code_.IndexOf(column.type));
    message.add_uint64(ValueTypeField::kUnit, code_.IndexOf(column.unit));
  }

  std::string Label(absl::string_view key, uint32_t field, uint64_t value) {
    std::string bytes;
    pbf_writer label(bytes);
    label.add_uint64(LabelField::kKey, code_.IndexOf(key));
    label.add_uint64(field, value);
    return bytes;
  }

  const std::vector<std::string>& LabelsOf(ThreadId id) {
    const auto [known, is_new] = labels_.try_emplace(id);
    if (!is_new) return known->second;
    const Thread& thread = profile_.threads[id];
    std::map<absl::string_view, std::string> texts(profile_.info.labels.begin(),
                                                   profile_.info.labels.end());
    for (const auto& [key, value] : thread.labels) {
      texts.emplace(profile_.text(key), profile_.text(value));
    }
    if (!IsAnonymous(thread)) {
      texts[kProcessLabel] = NameOfTask(profile_, thread.process_name);
    }
    if (thread.thread_name != StringId()) {
      texts[kThreadLabel] = NameOfTask(profile_, thread.thread_name);
    }
    for (const auto& [key, number] :
         {std::pair(kPidLabel, thread.pid), std::pair(kTidLabel, thread.tid)}) {
      if (number == 0) continue;
      texts.erase(key);
      known->second.push_back(Label(key, LabelField::kNumber, number));
    }
    for (const auto& [key, text] : texts) {
      if (text.empty()) continue;
      known->second.push_back(
          Label(key, LabelField::kText, code_.IndexOf(text)));
    }
    return known->second;
  }

  const Profile& profile_;
  std::vector<OutputColumn> columns_;
  CodeExporter code_;
  std::string bytes_;
  pbf_writer out_{bytes_};
  absl::flat_hash_map<ThreadId, std::vector<std::string>> labels_;
  std::vector<uint64_t> numbers_;
};

}  // namespace
}  // namespace pprof

std::string EncodePprof(const Profile& profile,
                        absl::Span<const Sample> samples,
                        std::optional<Metric> metric) {
  Profile summed;
  for (const Sample& sample : samples) {
    summed.AddSample(sample.WithoutTime().WithoutWaker());
  }
  pprof::Encoder encoder(profile,
                         pprof::ColumnsFor(profile.info, samples, metric));
  encoder.AddHeader(metric);
  for (const Sample& sample : summed.samples) encoder.AddSample(sample);
  return std::move(encoder).Finish();
}

absl::Status WritePprof(const Profile& profile, const View& view,
                        ByteSink& sink) {
  ASSIGN_OR_RETURN(const std::string bytes,
                   Gzip(EncodePprof(profile, view.metric)));
  return sink.Write(bytes);
}

}  // namespace cairn
