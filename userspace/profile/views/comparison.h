#ifndef CAIRN_USERSPACE_PROFILE_VIEWS_COMPARISON_H_
#define CAIRN_USERSPACE_PROFILE_VIEWS_COMPARISON_H_

#include <cstdint>
#include <string>
#include <vector>

#include "userspace/profile/views/call_tree.h"

namespace cairn {

// How far a share must move, in standard errors, to count as a change. Profiles
// have hundreds of functions, so the usual 2 would flag some in every pair.
inline constexpr double kNoiseLimit = 3;

// For a picture of a comparison that has unlike_builds().
inline constexpr char kUnlikeBuildsLegend[] =
    "[all offsets] is unnamed code whose builds may differ";

// How something's share of the whole differs between two profiles.
struct Change {
  double before = 0;  // From 0 to 1.
  double after = 0;
  bool is_noise = true;

  double difference() const { return after - before; }
};

// Compares a profile from before a change with one from after it. Both are put
// on one call tree, so that their functions match by name even across builds.
// It keeps that tree and each profile's amounts, not the profiles. Judge says
// whether a change in a share of the whole is more than sampling noise.
class Comparison {
 public:
  struct Side {
    Measure measure;
    std::vector<uint64_t> self;  // By node.
    uint64_t whole = 0;
    double observations = 0;  // What the noise follows from.
  };

  // `view` has a metric.
  Comparison(Profile before, Profile after, const View& view);

  const CallTree& tree() const { return tree_; }
  const Side& before() const { return before_; }
  const Side& after() const { return after_; }

  // The modules whose unnamed code is compared as a whole, heaviest first.
  const std::vector<std::string>& unlike_builds() const {
    return unlike_builds_;
  }

  Change Judge(uint64_t amount_before, uint64_t amount_after) const;

 private:
  Side SideOf(const Profile& profile, const View& view, size_t input) const;

  std::vector<std::string> unlike_builds_;
  CallTree tree_;
  Side before_;
  Side after_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_VIEWS_COMPARISON_H_
