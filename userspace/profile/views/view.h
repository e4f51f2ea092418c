#ifndef CAIRN_USERSPACE_PROFILE_VIEWS_VIEW_H_
#define CAIRN_USERSPACE_PROFILE_VIEWS_VIEW_H_

#include <optional>

#include "userspace/profile/metric.h"

namespace cairn {

// How to show the samples that a Filter left.
struct View {
  std::optional<Metric> metric;  // Otherwise the profile's default.
  bool threads = false;          // The thread's name follows the process's.
  bool lines = false;            // "name (file.c:12)"
  bool annotate = false;         // "name_[k]", "name_[i]" and "name_[j]"
  bool states = false;           // A wait ends in "[blocked]" or "[runnable]".
  bool modules = false;          // A frame is named for its module alone.

  View WithStates(bool shown) const {
    View view = *this;
    view.states = shown;
    return view;
  }
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_VIEWS_VIEW_H_
