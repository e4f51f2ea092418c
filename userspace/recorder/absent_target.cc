#include "userspace/recorder/absent_target.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/proc_status.h"
#include "userspace/base/similar_names.h"
#include "userspace/capture/readiness.h"
#include "userspace/capture/target/cgroup_tree.h"

namespace cairn {
namespace {

namespace fs = std::filesystem;

// People also know a process by its program, or by a thread that `top` showed.
std::optional<Diagnosis> FindUnderOtherName(const std::string& name,
                                            uint32_t pid) {
  const auto found = [&](const char* what) {
    return Diagnosis{absl::StrCat("no process is named '", name, "', but that ",
                                  "is ", what, " of PID ", pid),
                     absl::StrCat("use --comm '", ReadTaskName(pid), "'")};
  };
  std::error_code error;
  const std::string folder = absl::StrCat("/proc/", pid);
  if (fs::read_symlink(folder + "/exe", error).filename() == name) {
    return found("the program");
  }
  for (const uint32_t tid : NumberedEntries(folder + "/task")) {
    if (tid != pid && ReadTaskName(tid) == name.substr(0, kLongestTaskName)) {
      return found("a thread");
    }
  }
  return std::nullopt;
}

Diagnosis ExplainName(const std::string& name,
                      const std::vector<uint32_t>& pids,
                      const std::set<std::string>& present) {
  for (const uint32_t pid : pids) {
    if (auto other = FindUnderOtherName(name, pid)) return *other;
  }
  std::vector<std::string> similar = SimilarNames(name, present);
  if (const std::string file = fs::path(name).filename();
      present.contains(file)) {
    similar = {file};
  }
  return {absl::StrCat("no process is named '", name, "'"),
          similar.empty()
              ? "'ps -e -o comm' lists the names that --comm takes"
              : absl::StrCat("did you mean --comm '",
                             absl::StrJoin(similar, "' or '"), "'?")};
}

std::vector<Diagnosis> FindAbsentNames(const std::vector<std::string>& names) {
  const std::vector<uint32_t> pids = NumberedEntries("/proc");
  std::set<std::string> present;
  for (const uint32_t pid : pids) present.insert(ReadTaskName(pid));
  std::vector<Diagnosis> absences;
  for (const std::string& name : names) {
    if (present.contains(name.substr(0, kLongestTaskName))) continue;
    absences.push_back(ExplainName(name, pids, present));
  }
  return absences;
}

}  // namespace

std::vector<Diagnosis> FindAbsences(const Target& target) {
  if (!target.names.empty()) return FindAbsentNames(target.names);
  const std::optional<NamedCgroup>& named = target.named_cgroup;
  if ((target.cgroup.empty() && !named) || !PresentPids(target).empty()) {
    return {};
  }
  const std::vector<fs::path> folders =
      named ? named->Folders() : std::vector<fs::path>{target.cgroup};
  const std::string name = named ? named->name : target.cgroup;
  if (std::ranges::any_of(folders, IsPopulated)) {
    return {{"the processes of " + name + " are in another PID namespace",
             kPidNamespaceAdvice}};
  }
  if (folders.empty()) return {{name + " is not running", "start it"}};
  return {{"the cgroup " + name + " is empty: it has no process",
           named
               ? "start it"
               : "'cat /proc/PID/cgroup' shows the one that a process is in"}};
}

}  // namespace cairn
