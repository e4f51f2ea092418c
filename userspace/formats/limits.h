#ifndef CAIRN_USERSPACE_FORMATS_LIMITS_H_
#define CAIRN_USERSPACE_FORMATS_LIMITS_H_

// What the readers refuse. docs/formats.md states the same numbers.

#include <cstddef>
#include <cstdint>

namespace cairn {

inline constexpr size_t kMaxStackDepth = 65'536;
inline constexpr size_t kMaxInlineDepth = 1'024;
inline constexpr size_t kMaxLineBytes = size_t{16} << 20;
inline constexpr size_t kMaxBannerLines = 100;
// Of one file. Each may take two of a profile's imported metrics.
inline constexpr size_t kMaxSampleTypes = 64;
inline constexpr size_t kMaxFramePatternBytes = size_t{16} << 10;
inline constexpr size_t kMaxPprofBytes = size_t{1} << 30;
inline constexpr size_t kMaxPprofRows = size_t{1} << 25;
inline constexpr size_t kMaxPprofLabels = 65'536;
// A file may grow to the allowance, and beyond it by a ratio: one as it is
// decompressed, and one as it becomes tables in memory.
inline constexpr uint64_t kGrowthAllowanceBytes = uint64_t{64} << 20;
inline constexpr uint64_t kMaxGzipRatio = 200;
inline constexpr uint64_t kMaxTableRatio = 100;

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_LIMITS_H_
