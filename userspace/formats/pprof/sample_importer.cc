#include "userspace/formats/pprof/sample_importer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/clock.h"
#include "userspace/formats/pprof/rows_by_id.h"
#include "userspace/formats/table_budget.h"
#include "userspace/profile/sample_total.h"

namespace cairn::pprof {
namespace {

using Part = SampleType::Part;

constexpr absl::string_view kAnyTime = "nanoseconds";
constexpr absl::string_view kCpuCountNames[] = {"samples", "sample"};
constexpr absl::string_view kCpuTimeNames[] = {"cpu", "cpu-time", "cpu_time"};
constexpr char kTooLarge[] =
    "the values add up to more than the limit of 2^63 - 1";

bool HasUnit(const SampleType& type, absl::string_view unit) {
  if (unit == kAnyTime) return NanosPerUnit(type.unit) != 0;
  return type.unit == unit ||
         (unit == "count" && (type.unit.empty() || type.unit == "samples"));
}

// Also as perf calls it.
bool IsCpuTime(const std::string& name) {
  return std::ranges::count(kCpuTimeNames, absl::AsciiStrToLower(name)) > 0 ||
         name == "cpu-clock" || name == "task-clock";
}

uint64_t Product(uint64_t a, uint64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) throw Invalid(kTooLarge);
  return a;
}

uint64_t PositivePart(int64_t value) { return std::max<int64_t>(0, value); }

}  // namespace

SampleImporter::SampleImporter(ImportedTypes header)
    : header_(std::move(header)), is_taken_(type_count()) {
  // A flag must be able to name each one.
  std::vector<SampleType>& types = header_.types;
  for (uint32_t i = 0; i < types.size(); ++i) {
    SampleType& type = types[i];
    type.place = i;
    if (type.name.empty()) type.name = "unnamed";
    while (std::any_of(types.begin(), types.begin() + i, [&](auto& earlier) {
      return earlier.SharesColumnWith(type);
    })) {
      absl::StrAppend(&type.name, "_", i + 1);
    }
  }
}

uint64_t SampleImporter::Add(ThreadId thread, StackId stack, bool is_runnable,
                             absl::Span<const uint64_t> values) {
  const auto [row, is_new] =
      rows_.try_emplace({thread, stack, is_runnable}, owners_.size());
  if (is_new) {
    owners_.push_back(row->first);
    values_.insert(values_.end(), values.begin(), values.end());
    return TableBudget::kSampleBytes + values.size() * sizeof(int64_t);
  }
  int64_t* sum = &values_[row->second * type_count()];
  for (const uint64_t more : values) {
    if (__builtin_add_overflow(*sum, static_cast<int64_t>(more), sum)) {
      throw Invalid(kTooLarge);
    }
    ++sum;
  }
  return 0;
}

SampleImporter::Column SampleImporter::Find(
    absl::Span<const absl::string_view> names, absl::string_view unit) const {
  for (const absl::string_view name : names) {
    for (const SampleType& type : header_.types) {
      if (type.name == name && HasUnit(type, unit) && !is_taken_[type.place]) {
        return type.place;
      }
    }
  }
  return std::nullopt;
}

void SampleImporter::Take(Column column, Metric metric, Part part) {
  if (!column) return;
  is_taken_[*column] = true;
  header_.types[*column].metric = metric;
  header_.types[*column].part = part;
}

uint64_t SampleImporter::StatedPeriod() const {
  constexpr uint64_t kLongest = 10 * kNanosPerSecond;
  constexpr uint64_t kShortest = 1'000;
  if (header_.period_name.empty() || header_.period > kLongest) return 0;
  const uint64_t period = header_.period * NanosPerUnit(header_.period_unit);
  return period >= kShortest && period <= kLongest ? period : 0;
}

std::optional<uint64_t> SampleImporter::LeastPeriod(size_t count,
                                                    size_t weight) const {
  const uint64_t scale = header_.types[weight].Scale();
  uint64_t least = 0;
  for (size_t row = 0; row < owners_.size(); ++row) {
    const uint64_t samples = PositivePart(value(row, count));
    const uint64_t amount = Product(PositivePart(value(row, weight)), scale);
    if (amount < samples || (samples == 0 && amount > 0)) return std::nullopt;
    if (samples > 0 && (least == 0 || amount / samples < least)) {
      least = amount / samples;
    }
  }
  return least;
}

bool SampleImporter::IsOneRate(size_t count, size_t weight,
                               uint64_t period) const {
  const uint64_t scale = header_.types[weight].Scale();
  for (size_t row = 0; row < owners_.size(); ++row) {
    if (PositivePart(value(row, count)) * period !=
        PositivePart(value(row, weight)) * scale) {
      return false;
    }
  }
  return true;
}

void SampleImporter::ChooseCpu(ProfileInfo& info) {
  Column count = Find(kCpuCountNames, "count");
  Column weight = Find(kCpuTimeNames, kAnyTime);
  if (weight) {
    // A merge of several rates states the highest. Other time was measured,
    // and has nothing to do with the number of samples.
    const std::optional<uint64_t> least =
        count ? LeastPeriod(*count, *weight) : std::nullopt;
    if (least &&
        (*least == StatedPeriod() || IsOneRate(*count, *weight, *least))) {
      info.period = *least == 0 ? StatedPeriod() : *least;
    } else {
      count.reset();
    }
  } else if (count && StatedPeriod() != 0 && IsCpuTime(header_.period_name)) {
    info.period = StatedPeriod();
  } else {
    if (CountsAnotherClock()) count.reset();
    info.event = kUnknownEvent;
    info.event_unit = "count";
    if (count) weight = ChooseEvent(*count, info);
  }
  Take(count, Metric::kCpu, Part::kCount);
  Take(weight, Metric::kCpu, Part::kWeight);
  if (count || weight) sources_.push_back({SampleKind::kCpu, count, weight});
}

bool SampleImporter::CountsAnotherClock() const {
  return StatedPeriod() != 0 ||
         std::ranges::any_of(header_.types, [&](const SampleType& type) {
           return !is_taken_[type.place] && HasUnit(type, kAnyTime);
         });
}

SampleImporter::Column SampleImporter::ChooseEvent(size_t count,
                                                   ProfileInfo& info) const {
  const std::string& event = header_.period_name;
  if (event.empty() || header_.period_unit != "count" || IsCpuTime(event) ||
      std::ranges::count(kCpuCountNames, event) > 0) {
    return std::nullopt;
  }
  const Column events = Find({event}, "count");
  if (events && !LeastPeriod(count, *events)) return std::nullopt;
  info.event = event;
  if (events) info.period = header_.period;
  return events;
}

void SampleImporter::ChooseWaits() {
  const MetricRow& own = RowOf(Metric::kOffCpu);
  const Column time = Find({own.weight_column, own.name, "delay"}, kAnyTime);
  if (!time) return;
  const Column count = Find({own.count_column, "contentions"}, "count");
  Take(count, Metric::kOffCpu, Part::kCount);
  Take(time, Metric::kOffCpu, Part::kWeight);
  sources_.push_back({SampleKind::kBlocked, count, time});

  // cairn writes the sum of CPU time and waits as a column too. In any other
  // file, wall time is a measurement of its own.
  const Column wall = Find({RowOf(Metric::kWall).weight_column}, kAnyTime);
  const Column cpu = Find({RowOf(Metric::kCpu).weight_column}, kAnyTime);
  if (!wall || header_.types[*time].name != own.weight_column) return;
  for (const Column column : {wall, cpu, time}) {
    if (column && header_.types[*column].Scale() != 1) return;
  }
  for (size_t row = 0; row < owners_.size(); ++row) {
    const uint64_t on_cpu = cpu ? PositivePart(value(row, *cpu)) : 0;
    if (on_cpu + PositivePart(value(row, *time)) !=
        PositivePart(value(row, *wall))) {
      return;
    }
  }
  Take(wall, Metric::kWall, Part::kWeight);
}

void SampleImporter::ChooseCallsAndHeap() {
  for (const MetricRow& row : kMetricRows) {
    const auto kind = static_cast<SampleKind>(std::countr_zero(row.kinds));
    if (row.sum == Sum::kCount) {
      const Column count = Find({row.count_column}, "count");
      Take(count, row.metric, Part::kCount);
      if (count) sources_.push_back({kind, count, count});
    } else if (IsOfHeap(row.metric)) {
      const Column weight = Find({row.weight_column}, row.weight_unit);
      Take(weight, row.metric, Part::kWeight);
      if (weight) sources_.push_back({kind, std::nullopt, weight});
    }
  }
}

// Go and gperftools sample an object with the chance 1 - exp(-size / period),
// and divide by that. This undoes it, so that `diff` knows how sure a number of
// objects is. For bytes, the period says so.
uint64_t SampleImporter::SamplesBehindObjects(const Sample& objects,
                                              size_t row) const {
  const SampleType* bytes =
      header_.Find(objects.kind == SampleKind::kLiveObjects ? Metric::kLive
                                                            : Metric::kAlloc);
  if (bytes == nullptr || objects.weight == 0 || header_.period == 0 ||
      header_.period_unit != "bytes") {
    return 0;
  }
  const auto number = static_cast<double>(objects.weight);
  const double size =
      static_cast<double>(PositivePart(value(row, bytes->place))) / number;
  const double chance =
      -std::expm1(-size / static_cast<double>(header_.period));
  return static_cast<uint64_t>(std::round(number * chance));
}

void SampleImporter::ChooseOthers(ImportedTypes& imported,
                                  const WarningSink& warn) {
  for (SampleType type : header_.types) {
    if (is_taken_[type.place]) {
      imported.types.push_back(type);
    } else {
      sources_.push_back(
          {imported.AddWithOwnMetric(type), std::nullopt, type.place});
    }
    bool has_negative = false;
    for (size_t row = 0; row < owners_.size(); ++row) {
      has_negative |= value(row, type.place) < 0;
    }
    if (!has_negative) continue;
    const std::string name = type.MetricName();
    type.part = Part::kNegativeWeight;
    sources_.push_back(
        {imported.AddWithOwnMetric(type), std::nullopt, type.place, true});
    warn(absl::StrCat(name,
                      " has negative values, as a difference of two profiles "
                      "does; views show the positive ones, and --metric ",
                      type.MetricName(), " the others"));
  }
}

Sample SampleImporter::SampleOf(const Source& source, size_t row,
                                uint64_t period) const {
  const auto [thread, stack, is_runnable] = owners_[row];
  Sample sample{thread, stack, source.kind};
  if (sample.kind == SampleKind::kBlocked && is_runnable) {
    sample.kind = SampleKind::kRunnable;
  }
  sample.count = source.count ? PositivePart(value(row, *source.count)) : 0;
  if (!source.weight) {
    sample.weight = Product(sample.count, period);
    return sample;
  }
  const int64_t amount = value(row, *source.weight);
  const uint64_t size = amount < 0 ? -static_cast<uint64_t>(amount) : amount;
  if ((amount < 0) == source.is_negative) {
    sample.weight = Product(size, header_.types[*source.weight].Scale());
  }
  if (sample.kind == SampleKind::kAllocatedObjects ||
      sample.kind == SampleKind::kLiveObjects) {
    sample.count = SamplesBehindObjects(sample, row);
  }
  return sample;
}

void SampleImporter::Finish(Profile& profile, const WarningSink& warn,
                            absl::FunctionRef<void(uint64_t)> spend) && {
  rows_ = {};
  ProfileInfo& info = profile.info;
  // Before CPU samples, which may take any other column for their event.
  ChooseWaits();
  ChooseCallsAndHeap();
  ChooseCpu(info);
  info.imported = header_;
  info.imported.types.clear();
  ChooseOthers(info.imported, warn);

  // pprof shows the last type, unless the file names one. CPU time is what a
  // user of cairn expects first.
  const SampleType* shown = &header_.types.back();
  for (const SampleType& type : header_.types) {
    if (is_taken_[type.place] && type.metric == Metric::kCpu &&
        type.part == Part::kWeight) {
      shown = &type;
    }
  }
  for (const SampleType& type : header_.types) {
    if (type.name == header_.default_name && type.metric != Metric::kWall) {
      shown = &type;
    }
  }
  info.imported.default_name = shown->name;

  SampleTotal total;
  for (size_t row = 0; row < owners_.size(); ++row) {
    for (const Source& source : sources_) {
      const Sample sample = SampleOf(source, row, info.period);
      if (sample.count == 0 && sample.weight == 0) continue;
      if (!total.Add(sample).ok()) throw Invalid(kTooLarge);
      spend(TableBudget::kSampleBytes);
      profile.AddSample(sample);
    }
  }
}

}  // namespace cairn::pprof
