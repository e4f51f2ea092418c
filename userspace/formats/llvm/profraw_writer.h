#ifndef CAIRN_USERSPACE_FORMATS_LLVM_PROFRAW_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_LLVM_PROFRAW_WRITER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "userspace/base/byte_sink.h"
#include "userspace/formats/llvm/binary_samples.h"

namespace cairn {

enum class ProfrawVersion : uint64_t { k8 = 8, k9 = 9, k10 = 10 };

// An LLVM raw profile, with one counter for each function: its self samples.
absl::Status WriteProfraw(const BinarySamples& samples, ProfrawVersion version,
                          const WarningSink& warn, ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_LLVM_PROFRAW_WRITER_H_
