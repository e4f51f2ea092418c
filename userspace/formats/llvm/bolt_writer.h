#ifndef CAIRN_USERSPACE_FORMATS_LLVM_BOLT_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_LLVM_BOLT_WRITER_H_

#include "absl/status/status.h"
#include "userspace/base/byte_sink.h"
#include "userspace/formats/llvm/binary_samples.h"

namespace cairn {

// BOLT's .fdata in the form that needs no branch records.
absl::Status WriteBolt(const BinarySamples& samples, const WarningSink& warn,
                       ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_LLVM_BOLT_WRITER_H_
