#ifndef CAIRN_USERSPACE_FORMATS_PPROF_PROFILE_FIELDS_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_PROFILE_FIELDS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/spill_buffer.h"
#include "userspace/formats/byte_source.h"
#include "userspace/formats/pprof/message.h"
#include "userspace/formats/pprof/schema.h"
#include "userspace/formats/table_budget.h"

namespace cairn::pprof {

// The outermost fields of a pprof file, to be visited kind by kind. They may
// come in any order, so none can be decoded until the file has ended. Until
// then it is only measured and set aside, and so one that is past a limit is
// refused in little memory.
class ProfileFields {
 public:
  // Reads all of `source`, and charges `budget` for the rows that it counts.
  absl::Status Read(ByteSource& source, TableBudget& budget);

  // Of a field that is a number; 0 if there is none.
  uint64_t number(uint32_t field) const { return kinds_[field].number; }
  size_t count(uint32_t field) const { return kinds_[field].count; }

  // Calls `visit(absl::string_view)` for each field of this number.
  template <typename Visit>
  void ForEach(uint32_t wanted, Visit visit) {
    for (const Extent& extent : kinds_[wanted].extents) {
      const std::string bytes = Load(extent);
      ForEachField(
          bytes, [](uint32_t, uint64_t) {},
          [&](uint32_t field, absl::string_view message) {
            if (field != wanted) return;
            offset_ = extent.begin + (message.data() - bytes.data());
            visit(message);
          });
    }
  }

  // An error that gives the place of the last field that was read or visited.
  absl::Status Damaged(
      absl::string_view why = "it is damaged or cut short") const;

 private:
  // Whole fields, few enough to be held in memory.
  struct Extent {
    uint64_t begin = 0;
    uint64_t end = 0;
  };
  struct Kind {
    uint64_t number = 0;
    size_t count = 0;
    std::vector<Extent> extents;  // They may hold other fields too.
  };

  // Notes the field that begins at `next_`, whose head is the rest of `in`.
  // Returns about how much memory it will take.
  uint64_t Survey(ByteReader& in);
  absl::Status CheckLimits(uint64_t size) const;
  std::string Load(const Extent& extent) const;

  SpillBuffer bytes_;
  std::array<Kind, ProfileField::kLast + 1> kinds_;
  uint64_t offset_ = 0;
  uint64_t next_ = 0;  // Where the next field begins.
};

}  // namespace cairn::pprof

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_PROFILE_FIELDS_H_
