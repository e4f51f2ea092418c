#ifndef CAIRN_USERSPACE_FORMATS_PPROF_CODE_IMPORTER_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_CODE_IMPORTER_H_

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/formats/pprof/frame_dropper.h"
#include "userspace/formats/pprof/rows_by_id.h"
#include "userspace/formats/table_budget.h"
#include "userspace/profile/profile.h"

namespace cairn::pprof {

// Turns a pprof file's strings, mappings, functions and locations, given in
// that order, into rows of a profile. It remembers what each of the file's ids
// stands for, since later messages and the samples refer to them by id. A
// location becomes a frame only when a stack uses it, because a leaf and a
// caller at one location are different frames.
class CodeImporter {
 public:
  CodeImporter(Profile& profile, TableBudget& budget)
      : profile_(profile), budget_(budget) {}

  // Throws if the budget does not cover that much more memory.
  void Spend(uint64_t bytes);

  // Before the first location.
  void DropFrames(FrameDropper dropper) { dropper_ = std::move(dropper); }
  void ExpectLocations(size_t count);
  void AddString(absl::string_view text);
  void AddMapping(absl::string_view message);
  void AddFunction(absl::string_view message);
  void AddLocation(absl::string_view message);

  StringId StringAt(uint64_t index) const;
  // The stack of a sample's locations, which come leaf first.
  StackId StackOf(const std::vector<uint64_t>& location_ids);

 private:
  struct Mapping {
    ModuleId module;
    uint64_t bias;  // An address less its file offset.
  };
  // What drop_frames cuts from a stack that passes a location.
  enum class Cut : uint8_t { kNothing, kCallees, kItselfAndCallees };
  struct Location {
    Frame frame;
    bool in_kernel = false;
    Cut cut = Cut::kNothing;
    std::array<std::optional<FrameId>, 2> ids;  // As a leaf, as a caller.
  };

  // If that is an inlined function, it also goes from `lines`.
  Cut FindDropped(SourceLines& lines);
  // How many of a sample's locations are cut, from its leaf.
  size_t CountDropped(const std::vector<uint64_t>& location_ids);
  FrameId FrameOf(Location& location, bool is_caller);

  Profile& profile_;
  TableBudget& budget_;
  std::optional<FrameDropper> dropper_;
  std::vector<StringId> strings_;
  RowsById<Mapping> mappings_{"mapping"};
  RowsById<FunctionId> functions_{"function"};
  RowsById<Location> locations_{"location"};
  std::vector<FrameId> path_;
};

}  // namespace cairn::pprof

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_CODE_IMPORTER_H_
