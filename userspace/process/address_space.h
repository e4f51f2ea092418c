#ifndef CAIRN_USERSPACE_PROCESS_ADDRESS_SPACE_H_
#define CAIRN_USERSPACE_PROCESS_ADDRESS_SPACE_H_

#include <memory>
#include <vector>

#include "absl/container/btree_map.h"
#include "userspace/base/clock.h"
#include "userspace/base/strong_int.h"
#include "userspace/events/task_event.h"
#include "userspace/modules/binary.h"

namespace cairn {

struct Mapping {
  RuntimeAddress start;
  RuntimeAddress end;
  FileOffset offset;
  std::shared_ptr<MappedFile> file;  // Null for anonymous memory.

  bool Contains(RuntimeAddress address) const {
    return address >= start && address < end;
  }
  FileOffset OffsetOf(RuntimeAddress address) const {
    return offset + (address - start);
  }
};

// What the kernel reported at `time_ns`. Its file, if any, is not resolved.
Mapping MappingOf(const MappingReport& report, int64_t time_ns,
                  const Clock& clock);

// A process's executable memory at one moment: which part of which file is at
// each address. The kernel does not report munmap, so a mapping stays until
// another takes its place.
class AddressSpace {
 public:
  // Whether it took the place of anything.
  bool Add(Mapping mapping);
  bool Remove(RuntimeAddress start, RuntimeAddress end);

  // Holds until the next change.
  const Mapping* Find(RuntimeAddress address) const;

  // Those that overlap the range, cut down to it.
  std::vector<Mapping> Within(RuntimeAddress start, RuntimeAddress end) const;

  // Whether all of `earlier` still shows the same code.
  bool StillHolds(const Mapping& earlier) const;

  const absl::btree_map<RuntimeAddress, Mapping>& by_end() const {
    return by_end_;
  }

 private:
  absl::btree_map<RuntimeAddress, Mapping> by_end_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROCESS_ADDRESS_SPACE_H_
