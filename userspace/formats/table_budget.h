#ifndef CAIRN_USERSPACE_FORMATS_TABLE_BUDGET_H_
#define CAIRN_USERSPACE_FORMATS_TABLE_BUDGET_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "userspace/formats/byte_source.h"
#include "userspace/formats/limits.h"

namespace cairn {

// Keeps a small file from filling memory. A row takes far more room in a table
// than in a file, and more still than in a compressed one. So a reader reports
// the memory that it takes, and is stopped when that outgrows the file.
class TableBudget {
 public:
  // What rows take, roughly, with their indexes.
  static constexpr uint64_t kStringBytes = 40;
  static constexpr uint64_t kFrameBytes = 200;
  static constexpr uint64_t kStackBytes = 10;
  static constexpr uint64_t kSampleBytes = 64;

  explicit TableBudget(const ByteSource& source) : source_(source) {}

  absl::Status Spend(uint64_t bytes) {
    spent_ += bytes;
    if (spent_ <= kGrowthAllowanceBytes ||
        spent_ <= source_.stored_position() * kMaxTableRatio) {
      return absl::OkStatus();
    }
    return absl::OutOfRangeError(absl::StrCat(
        "in memory it would grow to more than the limit of ", kMaxTableRatio,
        " times its size",
        source_.is_decompressed() ? "; if you trust it, gunzip it first" : ""));
  }

 private:
  const ByteSource& source_;
  uint64_t spent_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_TABLE_BUDGET_H_
