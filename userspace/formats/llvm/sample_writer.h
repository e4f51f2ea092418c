#ifndef CAIRN_USERSPACE_FORMATS_LLVM_SAMPLE_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_LLVM_SAMPLE_WRITER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "userspace/base/byte_sink.h"
#include "userspace/formats/llvm/binary_samples.h"

namespace cairn {

// LLVM's text sample profile, for clang -fprofile-sample-use. A line's count is
// the sum over its addresses, so that totals are kept and merges are exact.
absl::Status WriteLlvmSample(const BinarySamples& samples,
                             const WarningSink& warn, ByteSink& sink);

// The part of clang's DWARF discriminator that tells blocks of a line apart.
uint32_t BaseDiscriminator(uint32_t dwarf);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_LLVM_SAMPLE_WRITER_H_
