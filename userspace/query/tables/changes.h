#ifndef CAIRN_USERSPACE_QUERY_TABLES_CHANGES_H_
#define CAIRN_USERSPACE_QUERY_TABLES_CHANGES_H_

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/profile/views/comparison.h"
#include "userspace/profile/views/function_table.h"

namespace cairn {

struct FunctionChange {
  uint32_t name;  // In the comparison's tree.
  FunctionAmounts before;
  FunctionAmounts after;
  Change self;
  Change total;

  bool is_new() const { return before.total == 0; }
  bool is_gone() const { return after.total == 0; }
  // A function that only calls others can still have grown.
  const Change& telling() const { return self.IsNoise() ? total : self; }
  // "new", "gone", "grew", "shrank" or "noise".
  absl::string_view Verdict() const;
};

// Every function of either profile, real changes first and the largest on top.
std::vector<FunctionChange> CompareFunctions(const Comparison& comparison);

// What grew by more than a limit, beyond noise.
struct Regressions {
  double limit_percent = 0;  // Of the earlier total.
  bool in_whole = false;
  std::vector<FunctionChange> in_functions;  // By their self amounts.

  bool any() const { return in_whole || !in_functions.empty(); }
};

// Each function is another chance of a false alarm, so the more there are, the
// further one must move. Then about 1 in 400 pairs of equal runs has any.
Regressions FindRegressions(const Comparison& comparison,
                            const std::vector<FunctionChange>& functions,
                            double limit_percent);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_CHANGES_H_
