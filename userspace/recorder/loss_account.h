#ifndef CAIRN_USERSPACE_RECORDER_LOSS_ACCOUNT_H_
#define CAIRN_USERSPACE_RECORDER_LOSS_ACCOUNT_H_

#include <cstdint>
#include <map>

#include "userspace/events/sample_source.h"
#include "userspace/profile/profile_info.h"

namespace cairn {

// The bookkeeping behind "every lost sample is counted".
//
// The source counts the samples that it takes and those that it has to drop,
// and the pipeline counts those that it stores. The two count apart from each
// other, so a sample that vanishes in between shows as `taken` being more than
// stored plus lost. All counts run from the start, and each profile gets their
// growth since the one before. Not thread-safe.
class LossAccount {
 public:
  void CountStored() { ++stored_; }
  void Count(Counter counter) { ++now_.counters[counter]; }

  // Takes the totals that others keep.
  void Update(const SourceCounts& source, uint64_t malformed_records,
              uint64_t mapping_losses);
  // Whether every sample taken by the last Update is stored or lost.
  bool IsSettled() const;

  // Sets the losses and counters of the present profile.
  void WriteTo(ProfileInfo& info) const;
  // What has been counted so far belongs to earlier profiles.
  void BeginProfile() { before_ = now_; }

 private:
  struct Totals {
    std::map<LossCause, uint64_t> lost;
    std::map<Counter, uint64_t> counters = {{Counter::kTaken, 0},
                                            {Counter::kStackCopies, 0},
                                            {Counter::kMappingLosses, 0}};
  };

  uint64_t stored_ = 0;
  Totals now_;
  Totals before_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_LOSS_ACCOUNT_H_
