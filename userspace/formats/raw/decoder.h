#ifndef CAIRN_USERSPACE_FORMATS_RAW_DECODER_H_
#define CAIRN_USERSPACE_FORMATS_RAW_DECODER_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "userspace/base/byte_reader.h"
#include "userspace/formats/raw/chunk.h"
#include "userspace/formats/raw/reader.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/sample_total.h"

namespace cairn::raw {

// Adds the payloads of a file's chunks to a profile that begins empty, and
// checks that every id is of a row that came before.
class Decoder {
 public:
  Decoder(Profile& profile, SampleHook hook)
      : profile_(profile), hook_(std::move(hook)) {}

  absl::Status Decode(const Chunk& chunk);

 private:
  void ReserveFor(const Chunk& chunk);
  void Description(ByteReader& in);
  void Totals(ByteReader& in);
  void SampleTypes(ByteReader& in);
  void StringRow(ByteReader& in);
  void ModuleRow(ByteReader& in);
  void ModuleDetailsRow(ByteReader& in);
  void FingerprintRow(ByteReader& in);
  void ProblemsRow(ByteReader& in);
  void FunctionRow(ByteReader& in);
  void FrameRow(ByteReader& in);
  void FrameNamesRow(ByteReader& in);
  void StackRow(ByteReader& in);
  void ThreadRow(ByteReader& in);
  void Wakers(ByteReader& in);
  void Samples(ByteReader& in);

  template <void (Decoder::*Row)(ByteReader&)>
  void Rows(ByteReader& payload);
  std::string Padded(ByteReader& in);
  template <typename Id, typename Value>
  void Append(ByteReader& in, InternTable<Id, Value>& table, Value&& row);
  void Refuse(ByteReader& in, absl::Status why);

  Profile& profile_;
  SampleHook hook_;
  absl::Status refusal_;
  bool described_ = false;
  uint32_t repeated_modules_ = 0;
  std::vector<uint64_t*> totals_;       // In the order of the description.
  std::vector<uint32_t> depths_ = {0};  // By stack.
  std::vector<Sample> samples_;
  SampleTotal total_;
};

}  // namespace cairn::raw

#endif  // CAIRN_USERSPACE_FORMATS_RAW_DECODER_H_
