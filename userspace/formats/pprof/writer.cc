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
#include "userspace/profile/columns.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace pprof {
namespace {

using protozero::pbf_writer;

// Builds one pprof message in memory. Samples are written as they come, and the
// tables of the locations and strings that they used follow in Finish.
class Encoder {
 public:
  Encoder(const Profile& profile, std::vector<SampleColumn> columns)
      : profile_(profile), columns_(std::move(columns)), code_(profile) {}

  void AddHeader(std::optional<Metric> asked) {
    for (const SampleColumn& column : columns_) {
      AddValueType(ProfileField::kSampleType, column.type);
    }
    AddPeriod();
    const SampleType& shown =
        ShownType(asked.value_or(columns_[0].type.metric));
    out_.add_uint64(ProfileField::kDefaultSampleType,
                    code_.IndexOf(shown.name));
    const ProfileInfo& info = profile_.info;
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

    numbers_.clear();
    for (const SampleColumn& column : columns_) {
      numbers_.push_back(column.ValueOf(sample, profile_.info));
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
  // The file's own default if that is of `metric`, or else its last column.
  const SampleType& ShownType(Metric metric) const {
    const SampleType* shown = &columns_[0].type;
    for (const SampleColumn& column : columns_) {
      if (std::ranges::count(column.parts, metric, &SampleType::metric) == 0) {
        continue;
      }
      shown = &column.type;
      if (shown->name == profile_.info.imported.default_name) break;
    }
    return *shown;
  }

  void AddPeriod() {
    const ProfileInfo& info = profile_.info;
    SampleType type = ShownType(columns_[0].type.metric);
    uint64_t period = 1;
    if (!info.imported.period_unit.empty()) {
      type = {info.imported.period_name, info.imported.period_unit};
      period = info.imported.period;
    } else if (IsOfHeap(type.metric)) {
      type = {"space", "bytes"};
      period = AllocIntervalOf(info);
    } else if (type.metric == Metric::kCpu &&
               type.part == SampleType::Part::kWeight) {
      period = info.period / type.Scale();
    } else if (type.metric == Metric::kCpu && !info.event_is_time() &&
               info.event != kUnknownEvent) {
      // No column has the event's name, since its period is not known.
      type.name = info.event;
      period = 0;
    }
    AddValueType(ProfileField::kPeriodType, type);
    out_.add_uint64(ProfileField::kPeriod, period);
  }

  void AddValueType(uint32_t field, const SampleType& type) {
    pbf_writer message(out_, field);
    message.add_uint64(ValueTypeField::kType, code_.IndexOf(type.name));
    message.add_uint64(ValueTypeField::kUnit, code_.IndexOf(type.unit));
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
  std::vector<SampleColumn> columns_;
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
  pprof::Encoder encoder(profile, ColumnsOf(profile.info, samples, metric));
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
