#ifndef CAIRN_TESTS_FUZZ_FORMATS_EXERCISE_H_
#define CAIRN_TESTS_FUZZ_FORMATS_EXERCISE_H_

#include <cstdlib>
#include <string>

#include "userspace/formats/folded/writer.h"
#include "userspace/formats/llvm/bolt_writer.h"
#include "userspace/formats/llvm/profraw_writer.h"
#include "userspace/formats/llvm/sample_writer.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/formats/profile_reader.h"
#include "userspace/formats/raw/writer.h"
#include "userspace/profile/columns.h"
#include "userspace/profile/merge/merge.h"
#include "userspace/profile/whole_counts.h"

namespace cairn::fuzz {

inline void Require(bool condition) {
  if (!condition) abort();
}

inline std::string MergedBytes(const Profile& profile) {
  Merger merger(MergeThreads::kByName);
  StringSink sink;
  Require(merger.Add(profile).ok());
  Require(WriteRawProfile(std::move(merger).Finish(), sink).ok());
  return sink.bytes();
}

// Whatever a reader accepts must survive merging, storing and every writer.
inline void Exercise(absl::string_view bytes) {
  const auto file = ProfileReader(ByteSource::FromBytes(bytes)).Read();
  if (!file.ok()) return;
  const Profile& profile = file->profile;
  const std::string merged = MergedBytes(profile);
  const auto again = ReadRawProfile(merged);
  Require(again.ok() && MergedBytes(again->profile) == merged);

  StringSink sink;
  Require(WriteFolded(profile, {}, sink).ok());
  Require(!EncodePprof(profile).empty());
  const auto ignore = [](const std::string&) {};
  for (const SampleColumn& column : ColumnsOf(profile)) {
    Profile chosen = profile;
    const View view{KeepColumn(column.type.MetricName(), chosen)};
    Require(view.metric && WriteFolded(chosen, view, sink).ok());
  }
  Profile whole = profile;
  MakeCountsWhole(whole);
  Require(!HasFractions(whole));
  if (const auto samples = SamplesOfBinary(profile, {}, {}); samples.ok()) {
    WriteProfraw(*samples, ProfrawVersion::k10, ignore, sink).IgnoreError();
    WriteLlvmSample(*samples, ignore, sink).IgnoreError();
    WriteBolt(*samples, ignore, sink).IgnoreError();
  }
}

}  // namespace cairn::fuzz

#endif  // CAIRN_TESTS_FUZZ_FORMATS_EXERCISE_H_
