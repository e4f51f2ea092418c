#ifndef CAIRN_USERSPACE_PROFILE_VIEWS_COMPARISON_H_
#define CAIRN_USERSPACE_PROFILE_VIEWS_COMPARISON_H_

#include <cstdint>
#include <string>
#include <vector>

#include "userspace/profile/views/call_tree.h"

namespace cairn {

// How far a figure must move, in standard errors, to count as a change.
// Profiles have hundreds of functions, so the usual 2 would flag some in every
// pair.
inline constexpr double kNoiseLimit = 3;

// For a picture of a comparison that has unlike_builds().
inline constexpr char kUnlikeBuildsLegend[] =
    "[all offsets] is unnamed code whose builds may differ";

// How something differs between two profiles. Its figures are shares of each
// profile's own total; or amounts, both as fractions of the earlier total.
struct Change {
  double before = 0;
  double after = 0;
  double standard_error = 0;  // Of the difference.

  double difference() const { return after - before; }
  bool IsNoise(double limit = kNoiseLimit) const;
};

struct ComparisonOptions {
  bool absolute = false;  // Whether Judge compares amounts rather than shares.
  // Earlier amounts are multiplied by this, to make up for a shorter recording.
  double stretch = 1;
};

// Compares a profile from before a change with one from after it. Both are put
// on one call tree, so that their functions match by name even across builds.
// It keeps that tree and each profile's amounts, not the profiles. Judge says
// whether a change is more than sampling noise.
class Comparison {
 public:
  struct Side {
    Measure measure;
    std::vector<uint64_t> self;        // By node.
    std::vector<uint64_t> in_library;  // The part of `self` that EndsInLibrary.
    uint64_t whole = 0;
    double observations = 0;  // What the noise follows from.
    // Turns an amount into unit(), which both sides share whatever their rates.
    double scale = 1;

    double Scaled(uint64_t amount) const {
      return scale * static_cast<double>(amount);
    }
    // What one observation stands for. A side that has none is taken to be
    // sampled like the other.
    double Step(const Side& other) const;
  };

  // `view` has a metric.
  Comparison(Profile before, Profile after, const View& view,
             ComparisonOptions options = {});

  const CallTree& tree() const { return tree_; }
  const Side& before() const { return before_; }
  const Side& after() const { return after_; }
  bool absolute() const { return absolute_; }
  // What amounts are fractions of: the earlier total. A program without leaks
  // has none, and then it is the least that could have been seen.
  double base() const {
    return before_.whole > 0 ? before_.Scaled(before_.whole)
                             : before_.Step(after_);
  }
  // "nanoseconds" or "events"; or the metric's own if weights are not known.
  absl::string_view unit() const { return unit_; }
  // A scaled amount: "1.23 s" or "1,234".
  std::string Format(double scaled) const;

  // The modules whose unnamed code is compared as a whole, heaviest first.
  const std::vector<std::string>& unlike_builds() const {
    return unlike_builds_;
  }

  Change JudgeShares(uint64_t amount_before, uint64_t amount_after) const;
  Change JudgeAmounts(uint64_t amount_before, uint64_t amount_after) const;
  Change Judge(uint64_t amount_before, uint64_t amount_after) const {
    return absolute_ ? JudgeAmounts(amount_before, amount_after)
                     : JudgeShares(amount_before, amount_after);
  }
  Change JudgeWhole() const {
    return JudgeAmounts(before_.whole, after_.whole);
  }
  // "the total grew by 12.30%, from 1.00 s to 1.12 s"
  std::string DescribeWhole() const;

 private:
  Side SideOf(const Profile& profile, const View& view, size_t input) const;
  void ChooseUnit(const Profile& before, const Profile& after);

  std::vector<std::string> unlike_builds_;
  CallTree tree_;
  Side before_;
  Side after_;
  bool absolute_;
  std::string unit_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_VIEWS_COMPARISON_H_
