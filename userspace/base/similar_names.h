#ifndef CAIRN_USERSPACE_BASE_SIMILAR_NAMES_H_
#define CAIRN_USERSPACE_BASE_SIMILAR_NAMES_H_

#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace cairn {

// How many letters must be added, dropped or changed.
size_t EditDistance(absl::string_view from, absl::string_view to);

// The few `names` that someone who typed `typed` may have meant, likeliest
// first: those that are a slip or two away, and those that hold it or begin it.
std::vector<std::string> SimilarNames(absl::string_view typed,
                                      const std::set<std::string>& names);

// "; did you mean a, b or c?", or nothing if there are none.
std::string DidYouMean(const std::vector<std::string>& names);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_SIMILAR_NAMES_H_
