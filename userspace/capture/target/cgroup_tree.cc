#include "userspace/capture/target/cgroup_tree.h"

#include <linux/magic.h>
#include <mntent.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "userspace/base/file.h"

namespace cairn {

namespace fs = std::filesystem;

CgroupMounts FindCgroupMounts() {
  CgroupMounts found;
  FILE* mounts = setmntent("/proc/self/mounts", "re");
  if (mounts == nullptr) return found;
  while (const mntent* mount = getmntent(mounts)) {
    const absl::string_view type = mount->mnt_type;
    const std::string folder = mount->mnt_dir;
    found.has_v1 |= type == "cgroup";
    // A later mount may cover this one.
    if (struct statfs top{}; type != "cgroup2" ||
                             statfs(folder.c_str(), &top) != 0 ||
                             top.f_type != CGROUP2_SUPER_MAGIC) {
      continue;
    }
    // Every cgroup has this file, except the true root.
    const bool is_root = access((folder + "/cgroup.events").c_str(), F_OK) != 0;
    std::string& first = is_root ? found.root : found.part;
    if (first.empty()) first = folder;
  }
  endmntent(mounts);
  return found;
}

std::vector<fs::path> ChildCgroups(const fs::path& cgroup) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator entry(cgroup, error), end; entry != end;
       entry.increment(error)) {
    if (entry->is_directory(error)) children.push_back(entry->path());
  }
  std::ranges::sort(children);
  return children;
}

std::vector<fs::path> CgroupsBelow(const fs::path& cgroup) {
  std::vector<fs::path> all = ChildCgroups(cgroup);
  for (size_t i = 0; i < all.size(); ++i) {
    std::ranges::move(ChildCgroups(all[i]), std::back_inserter(all));
  }
  return all;
}

std::vector<uint32_t> PidsInCgroup(const fs::path& cgroup) {
  std::vector<fs::path> folders = CgroupsBelow(cgroup);
  folders.push_back(cgroup);
  std::vector<uint32_t> pids;
  for (const fs::path& folder : folders) {
    std::ifstream list(folder / "cgroup.procs");
    // Those outside our PID namespace are listed as 0.
    for (uint32_t pid = 0; list >> pid;) {
      if (pid != 0) pids.push_back(pid);
    }
  }
  return pids;
}

bool IsPopulated(const fs::path& cgroup) {
  return absl::StrContains(ReadFile(cgroup / "cgroup.events").value_or(""),
                           "populated 1");
}

absl::string_view ContainerIdIn(absl::string_view folder_name) {
  constexpr size_t kDigits = 64;
  // conmon watches a container from outside it.
  if (absl::StrContains(folder_name, "-conmon-")) return "";
  absl::ConsumeSuffix(&folder_name, ".scope");
  const absl::string_view id =
      folder_name.substr(folder_name.find_last_of("-:") + 1);
  const bool is_hex = id.find_first_not_of("0123456789abcdef") == id.npos;
  return is_hex && id.size() == kDigits ? id : "";
}

}  // namespace cairn
