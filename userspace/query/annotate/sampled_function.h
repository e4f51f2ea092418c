#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_SAMPLED_FUNCTION_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_SAMPLED_FUNCTION_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/function_table.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// Where a stack passes through a function.
struct Site {
  FrameId frame;
  // The function's place among the frame's lines, which begin with the
  // innermost inlined one.
  uint32_t level = 0;
};

// The samples of one stack that holds the function.
struct Visit {
  absl::InlinedVector<Site, 1> sites;  // Innermost first; several if recursive.
  uint64_t amount = 0;
  // Whether the first site was running its own code. That includes code that
  // was inlined into it, as `perf annotate` has it, and for a language function
  // the native code that carries out its lines.
  bool is_self = false;
};

// One function and its samples. Functions that only share a name, such as
// overloads, lambdas and those of two builds, are apart.
struct SampledFunction {
  std::string name;  // As views show it.
  ModuleId module;
  StringId file;
  uint32_t declaration_line = 0;

  std::vector<Visit> visits;
  FunctionAmounts amounts;
  // The part of `amounts.self` that `report` gives to rows of their own.
  uint64_t self_in_others = 0;

  // The amounts by the place, such as a line, that `place_of` gives each site.
  // A recursive stack counts once at each of its places.
  template <typename PlaceOf>
  auto SumBy(PlaceOf place_of) const {
    using Place = decltype(place_of(Site()));
    std::map<Place, FunctionAmounts> sums;
    for (const Visit& visit : visits) {
      if (visit.is_self) sums[place_of(visit.sites[0])].self += visit.amount;
      std::set<Place> places;
      for (const Site& site : visit.sites) places.insert(place_of(site));
      for (const Place& place : places) sums[place].total += visit.amount;
    }
    return sums;
  }
};

// The functions that the user means by `asked`, heaviest first.
absl::StatusOr<std::vector<SampledFunction>> FindSampledFunctions(
    const Profile& profile, const View& view, const std::string& asked);

// With no file and no line for a frame that has no name.
SourceLine LineAt(const Profile& profile, Site site);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_SAMPLED_FUNCTION_H_
