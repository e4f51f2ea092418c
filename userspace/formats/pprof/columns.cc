#include "userspace/formats/pprof/columns.h"

#include <algorithm>
#include <bit>
#include <initializer_list>

#include "absl/strings/str_cat.h"
#include "userspace/formats/pprof/schema.h"
#include "userspace/profile/merge/merge_info.h"

namespace cairn::pprof {
namespace {

// 0 if the unit is not one of time.
uint64_t NanosPer(absl::string_view unit) {
  if (unit == "nanoseconds" || unit == "ns") return 1;
  if (unit == "microseconds" || unit == "us") return 1'000;
  if (unit == "milliseconds" || unit == "ms") return 1'000'000;
  return unit == "seconds" ? 1'000'000'000 : 0;
}

uint64_t ScaleOf(const ValueType& type) {
  return std::max<uint64_t>(1, NanosPer(type.unit));
}

int FindColumn(const SampleTypes& header,
               std::initializer_list<absl::string_view> names) {
  for (const absl::string_view name : names) {
    for (size_t i = 0; i < header.types.size(); ++i) {
      if (header.types[i].type == name) return i;
    }
  }
  return Columns::kNone;
}

void DescribeEvent(const SampleTypes& header, const ValueType& type,
                   ProfileInfo& info) {
  const bool is_time = NanosPer(type.unit) != 0;
  info.event = type.type == RowOf(Metric::kCpu).weight_column && is_time
                   ? "cpu-clock"
                   : type.type;
  info.event_unit = is_time ? "nanoseconds" : "count";
  if (is_time == (NanosPer(header.period_type.unit) != 0)) {
    info.period = header.period * ScaleOf(header.period_type);
  }
}

}  // namespace

bool Columns::Fill(absl::Span<const uint64_t> values, uint64_t period,
                   Sample& sample) const {
  sample.kind = kind;
  sample.count = count == kNone ? 0 : values[count];
  const bool overflows =
      weight == kNone
          ? __builtin_mul_overflow(sample.count, period, &sample.weight)
          : __builtin_mul_overflow(values[weight], weight_scale,
                                   &sample.weight);
  if (sample.count == 0 && sample.weight > 0) {
    sample.count = period == 0 ? 1 : (sample.weight + period / 2) / period;
    sample.count = std::max<uint64_t>(1, sample.count);
  }
  return !overflows;
}

std::vector<Columns> ChooseColumns(const SampleTypes& header,
                                   ProfileInfo& info) {
  constexpr int kNone = Columns::kNone;
  const MetricRow& on_cpu = RowOf(Metric::kCpu);
  const MetricRow& off_cpu = RowOf(Metric::kOffCpu);
  Columns cpu{SampleKind::kCpu,
              FindColumn(header, {on_cpu.count_column, "sample"}),
              FindColumn(header, {on_cpu.weight_column})};
  const Columns waits{
      SampleKind::kBlocked,
      FindColumn(header, {off_cpu.count_column, "contentions"}),
      FindColumn(header, {off_cpu.weight_column, "off-cpu", "delay"})};
  if (cpu.count != kNone && cpu.weight == kNone) {
    const int event = FindColumn(header, {header.period_type.type});
    const bool is_taken = event == cpu.count || event == waits.weight;
    if (!is_taken) cpu.weight = event;
  }

  std::vector<Columns> chosen;
  info.event = kUnknownEvent;
  info.event_unit = "count";
  if (cpu.weight != kNone) {
    DescribeEvent(header, header.types[cpu.weight], info);
  } else if (cpu.count != kNone && NanosPer(header.period_type.unit) != 0) {
    DescribeEvent(header, header.period_type, info);
  }
  if (cpu.count != kNone || cpu.weight != kNone) chosen.push_back(cpu);
  if (waits.weight != kNone) chosen.push_back(waits);
  for (const MetricRow& row : kMetricRows) {
    const auto kind = static_cast<SampleKind>(std::countr_zero(row.kinds));
    if (row.sum == Sum::kCount) {
      const int counts = FindColumn(header, {row.count_column});
      if (counts != kNone) chosen.push_back({kind, counts, counts});
    } else if (IsOfHeap(row.metric)) {
      const int amounts = FindColumn(header, {row.weight_column});
      if (amounts != kNone) chosen.push_back({kind, kNone, amounts});
    }
  }
  if (header.period_type.unit == "bytes" && header.period > 0) {
    info.Set(Property::kAllocInterval, absl::StrCat(header.period));
  }
  for (Columns& columns : chosen) {
    if (columns.weight == kNone) continue;
    columns.weight_scale = ScaleOf(header.types[columns.weight]);
  }
  if (!chosen.empty()) return chosen;

  // Such as a goroutine profile: the value that pprof would show stands for
  // samples.
  int shown = FindColumn(header, {header.default_type});
  if (shown == kNone) shown = header.types.size() - 1;
  const ValueType& type = header.types[shown];
  info.event = type.type;
  info.period = 1;
  info.Set(Property::kCounts, absl::StrCat(type.type, "/", type.unit));
  return {{SampleKind::kCpu, shown, shown}};
}

}  // namespace cairn::pprof
