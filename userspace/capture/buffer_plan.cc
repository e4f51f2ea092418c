#include "userspace/capture/buffer_plan.h"

#include <algorithm>
#include <bit>

namespace cairn {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;

uint64_t SamplesPerSecond(const CaptureOptions& options, size_t cpus) {
  return options.sampling ? options.sampling->frequency * cpus : 0;
}

// The writers of a ring buffer take turns by a spin lock.
size_t RingCount(const CaptureOptions& options, size_t cpus) {
  constexpr uint64_t kMostSamplesPerSecond = 32'000;
  if (options.has_uprobes() || !options.samples_each_cpu()) return 1;
  // An NMI only tries the lock, and would drop its sample if it is taken.
  if (options.sampling->event.may_come_as_nmi()) return cpus;
  return std::min<size_t>(
      SamplesPerSecond(options, cpus) / kMostSamplesPerSecond + 1, cpus);
}

uint64_t SizeOfAllRings(const CaptureOptions& options, size_t cpus) {
  constexpr uint64_t kTypicalSample = 400;
  if (options.ring_size != 0) return options.ring_size;
  // These come in bursts that a timer's samples do not.
  if (options.has_uprobes() || options.samples_tracepoint())
    return 32 * kMebibyte;
  // Room for the samples between two ticks and a margin: five seconds' worth
  // for a continuous run, and otherwise half a second's. At the least, a few of
  // the largest stack copies fit.
  const uint64_t bytes = SamplesPerSecond(options, cpus) *
                         (options.is_continuous ? 2048 : kTypicalSample / 2);
  const uint64_t least = (options.is_continuous ? 2 : 8) * kMebibyte;
  return std::clamp(std::bit_ceil(bytes), least, 256 * kMebibyte);
}

}  // namespace

BufferPlan PlanBuffers(const CaptureOptions& options, const CpuSet& cpus) {
  constexpr size_t kMappingsPerCpu = 1024;
  const size_t count = RingCount(options, cpus.size());
  BufferPlan plan{
      .rings = std::vector<CpuSet>(count),
      // A smaller one could not take the largest stack copy.
      .ring_size =
          std::max(std::bit_floor(SizeOfAllRings(options, cpus.size()) / count),
                   kMebibyte),
      .mapping_pool_size = kMappingsPerCpu * std::max<size_t>(cpus.size(), 48)};
  // Neighbours, which are likely to share a cache.
  size_t index = 0;
  for (const int cpu : cpus)
    plan.rings[index++ * count / cpus.size()].insert(cpu);
  return plan;
}

}  // namespace cairn
