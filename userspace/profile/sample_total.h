#ifndef CAIRN_USERSPACE_PROFILE_SAMPLE_TOTAL_H_
#define CAIRN_USERSPACE_PROFILE_SAMPLE_TOTAL_H_

#include <cstdint>

#include "absl/status/status.h"
#include "userspace/profile/entities.h"

namespace cairn {

// Checks that the counts and weights of untrusted samples, such as those in a
// file, add up to no more than an int64_t holds. If their total fits, so does
// the sum of any of them, and later code need not check.
class SampleTotal {
 public:
  absl::Status Add(const Sample& sample) {
    if (__builtin_add_overflow(count_, sample.count, &count_) ||
        __builtin_add_overflow(weight_, sample.weight, &weight_)) {
      return absl::OutOfRangeError(
          "the samples add up to more than the limit of 2^63 - 1");
    }
    return absl::OkStatus();
  }

 private:
  int64_t count_ = 0;
  int64_t weight_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_SAMPLE_TOTAL_H_
