// Pairs of well-formed pprof files with any mix of sample types, values and
// frame patterns. Each type's total must survive export, and a merge must not
// depend on its order.

#include <fuzzer/FuzzedDataProvider.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/numeric/int128.h"
#include "tests/fuzz/formats/exercise.h"
#include "tests/unit/formats/pprof_sketch.h"

namespace cairn::fuzz {
namespace {

std::string AnyType(FuzzedDataProvider& in) {
  const std::string name = in.PickValueInArray(
      {"samples", "sample", "cpu", "wall", "waits", "off_cpu", "contentions",
       "delay", "calls", "alloc_space", "inuse_objects", "cycles", ""});
  return name +
         in.PickValueInArray({"/count", "/nanoseconds", "/ms", "/bytes", "/"});
}

int64_t AnyValue(FuzzedDataProvider& in) {
  return in.ConsumeIntegralInRange<int64_t>(-1, 3) *
         in.PickValueInArray<int64_t>({1, 1000, 10'000'000, INT64_MAX / 4});
}

std::string AnyPprof(FuzzedDataProvider& in) {
  test::PprofSketch sketch;
  for (int left = in.ConsumeIntegralInRange(1, 5); left > 0; --left) {
    sketch.types.push_back(AnyType(in));
  }
  sketch.period_type = AnyType(in);
  sketch.period = AnyValue(in);
  for (int left = in.ConsumeIntegralInRange(0, 3); left > 0; --left) {
    auto& [stack, values] = sketch.samples.emplace_back();
    stack = in.PickValueInArray({"", "a", "a;b>c(int);d", "d;.a;operator()"});
    while (values.size() < sketch.types.size()) values.push_back(AnyValue(in));
  }
  sketch.drop_frames = in.ConsumeRandomLengthString(6);
  return sketch.Bytes();
}

std::optional<Profile> Read(const std::string& bytes) {
  auto file = ProfileReader(ByteSource::FromBytes(bytes)).Read();
  if (!file.ok()) return std::nullopt;
  return std::move(file->profile);
}

std::map<std::string, absl::int128> Totals(const Profile& profile) {
  std::map<std::string, absl::int128> totals;
  for (const SampleColumn& column : ColumnsOf(profile)) {
    absl::int128& total = totals[column.type.name + "/" + column.type.unit] = 0;
    for (const Sample& sample : profile.samples) {
      total += column.ValueOf(sample, profile.info);
    }
  }
  return totals;
}

// Empty if they cannot be merged.
std::string SumBytes(const Profile& first, const Profile& second) {
  Merger merger(MergeThreads::kByName);
  StringSink sink;
  if (!merger.Add(first).ok() || !merger.Add(second).ok()) return "";
  Require(WriteRawProfile(std::move(merger).Finish(), sink).ok());
  return sink.bytes();
}

void CheckPair(FuzzedDataProvider& in) {
  const std::string bytes = AnyPprof(in);
  Exercise(bytes);
  const std::optional<Profile> a = Read(bytes);
  const std::optional<Profile> b = Read(AnyPprof(in));
  if (!a || !b) return;
  const std::optional<Profile> exported = Read(EncodePprof(*a));
  Require(!exported || Totals(*exported) == Totals(*a));
  const std::string sum = SumBytes(*a, *b);
  Require(sum == SumBytes(*b, *a));
  Require(sum.empty() || Read(sum));
}

}  // namespace
}  // namespace cairn::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider in(data, size);
  cairn::fuzz::CheckPair(in);
  return 0;
}
