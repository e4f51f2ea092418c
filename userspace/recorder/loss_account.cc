#include "userspace/recorder/loss_account.h"

#include <algorithm>
#include <string>

namespace cairn {
namespace {

template <typename Key>
std::map<std::string, uint64_t> Growth(const std::map<Key, uint64_t>& now,
                                       std::map<Key, uint64_t> before) {
  std::map<std::string, uint64_t> growth;
  for (const auto& [key, count] : now) {
    growth[KeyOf(key)] = count - std::min(count, before[key]);
  }
  return growth;
}

}  // namespace

void LossAccount::Update(const SourceCounts& source, uint64_t malformed_records,
                         uint64_t mapping_losses) {
  now_.lost = source.lost;
  now_.lost[LossCause::kMalformedRecord] = malformed_records;
  now_.counters[Counter::kTaken] = source.taken;
  now_.counters[Counter::kMappingLosses] = mapping_losses;
  if (source.heap_calls > 0)
    now_.counters[Counter::kHeapCalls] = source.heap_calls;
}

bool LossAccount::IsSettled() const {
  uint64_t accounted = stored_;
  for (const auto& [cause, count] : now_.lost) accounted += count;
  return accounted >= now_.counters.at(Counter::kTaken);
}

void LossAccount::WriteTo(ProfileInfo& info) const {
  info.lost = Growth(now_.lost, before_.lost);
  std::erase_if(info.lost, [](const auto& cause) { return cause.second == 0; });
  info.counters = Growth(now_.counters, before_.counters);
}

}  // namespace cairn
