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
  void Description();
  void Totals();
  void StringRow();
  void ModuleRow();
  void ModuleDetailsRow();
  void FingerprintRow();
  void ProblemsRow();
  void FunctionRow();
  void FrameRow();
  void FrameNamesRow();
  void StackRow();
  void ThreadRow();
  void Samples();

  // A bad value fails `in_` and reads as zero.
  uint64_t Below(uint64_t bound);
  template <typename Int>
  Int Number();
  template <typename Id, typename Value>
  Id IdIn(const InternTable<Id, Value>& table);
  // How many items follow, if each takes at least `least_bytes`.
  uint64_t Count(size_t least_bytes);
  std::string Text();
  std::string Padded();
  template <typename Id, typename Value>
  void Append(InternTable<Id, Value>& table, Value row);
  void Refuse(absl::Status why);

  Profile& profile_;
  SampleHook hook_;
  ByteReader in_{{}};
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
