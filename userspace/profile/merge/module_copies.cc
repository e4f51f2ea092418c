#include "userspace/profile/merge/module_copies.h"

#include <algorithm>
#include <cstddef>

#include "absl/container/flat_hash_map.h"

namespace cairn {
namespace {

// These bound the work, which is otherwise cubic.
constexpr size_t kMostFilesOfOneId = 4096;
constexpr size_t kMostCopiesOfOneBuild = 16;

// Whether those in `group` that `module` may be a copy of all fit each other.
bool FitsOneBuild(const Profile& profile, const Module& module,
                  const std::vector<ModuleId>& group) {
  std::vector<const Module*> copies;
  for (const ModuleId id : group) {
    const Module& other = profile.modules[id];
    if (!MayBeCopies(module, other)) continue;
    const auto fits = [&](const Module* copy) {
      return MayBeCopies(*copy, other);
    };
    if (copies.size() == kMostCopiesOfOneBuild ||
        !std::ranges::all_of(copies, fits)) {
      return false;
    }
    copies.push_back(&other);
  }
  return true;
}

}  // namespace

std::vector<ModuleId> FirstCopies(const Profile& profile) {
  std::vector<ModuleId> firsts;
  absl::flat_hash_map<absl::string_view, std::vector<ModuleId>> by_build_id;
  for (const Module& module : profile.modules) {
    firsts.emplace_back(firsts.size());
    if (module.may_share_id()) {
      by_build_id[module.build_id.bytes].push_back(firsts.back());
    }
  }
  for (const auto& [build_id, group] : by_build_id) {
    if (group.size() > kMostFilesOfOneId) continue;
    std::vector<ModuleId> builds;
    for (const ModuleId id : group) {
      const Module& module = profile.modules[id];
      if (!FitsOneBuild(profile, module, group)) continue;
      const auto first = std::ranges::find_if(builds, [&](ModuleId other) {
        return MayBeCopies(module, profile.modules[other]);
      });
      if (first == builds.end()) {
        builds.push_back(id);
      } else {
        firsts[id.value()] = *first;
      }
    }
  }
  return firsts;
}

}  // namespace cairn
