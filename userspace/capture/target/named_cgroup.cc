#include "userspace/capture/target/named_cgroup.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <system_error>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "userspace/base/namespaces.h"
#include "userspace/base/similar_names.h"
#include "userspace/capture/target/cgroup_tree.h"

namespace cairn {
namespace {

namespace fs = std::filesystem;

constexpr absl::string_view kUnitTypes[] = {".service", ".scope", ".slice",
                                            ".socket",  ".mount", ".swap"};
constexpr const char* kUnitFolders[] = {
    "etc/systemd/system",     "run/systemd/system",
    "run/systemd/generator",  "usr/local/lib/systemd/system",
    "usr/lib/systemd/system", "lib/systemd/system"};
constexpr char kContainerdTasks[] =
    "run/containerd/io.containerd.runtime.v2.task";

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

bool IsSlice(const fs::path& folder) { return folder.extension() == ".slice"; }

bool HasUnitType(const fs::path& name) {
  return absl::c_linear_search(kUnitTypes, name.extension().string());
}

bool IsCalled(absl::string_view name, const std::string& wanted) {
  return wanted.ends_with('@') ? absl::StartsWith(name, wanted)
                               : name == wanted;
}

// systemd puts "_" before a name that the kernel's own files might have.
std::string UnitNameOf(const fs::path& folder) {
  return std::string(absl::StripPrefix(folder.filename().native(), "_"));
}

NamedCgroup NameOf(const fs::path& folder, const CgroupPlaces& places) {
  fs::path home = folder.parent_path();
  while (home != places.cgroups && IsSlice(home)) home = home.parent_path();
  return {home, folder.filename()};
}

std::string NamespaceAdvice() {
  if (PrivateNamespace(kCgroupNamespace) == 0) return "";
  return "; in a container, cairn sees the host's only with --cgroupns=host";
}

// The unit file for a name such as "a.service", "a@" or "a@1.service", with an
// alias resolved. Nothing if it is masked, or systemd is not running.
std::optional<fs::path> UnitFileOf(std::string name,
                                   const CgroupPlaces& places) {
  if (!Exists(places.root / "run/systemd/system")) return std::nullopt;
  if (const size_t at = name.find('@'); at != name.npos) {
    name = name.substr(0, at) + "@.service";
  }
  for (const char* folder : kUnitFolders) {
    std::error_code error;
    const fs::path file = fs::canonical(places.root / folder / name, error);
    if (!error) return HasUnitType(file) ? std::optional(file) : std::nullopt;
  }
  return std::nullopt;
}

// The names that `unit` may stand for, likeliest first. Some services, such as
// Debian's postgresql, run nothing themselves and only start their instances.
std::vector<std::string> MeaningsOf(const std::string& unit,
                                    const CgroupPlaces& places) {
  if (HasUnitType(unit) && !unit.ends_with(".service")) return {unit};
  const std::string stem(absl::StripSuffix(unit, ".service"));
  if (stem.ends_with('@')) return {stem};
  std::vector<std::string> names = {stem + ".service"};
  if (absl::StrContains(stem, '@')) return names;
  if (const std::optional<fs::path> file = UnitFileOf(names[0], places)) {
    names[0] = file->filename();
  }
  names.push_back(stem + "@");
  if (stem == unit) {
    names.insert(names.end(), {stem + ".scope", stem + ".slice"});
  }
  return names;
}

// One for each home that has such a unit, or only the system's if it has one.
std::vector<NamedCgroup> UnitsCalled(const std::string& name,
                                     const std::vector<fs::path>& folders,
                                     const CgroupPlaces& places) {
  std::vector<NamedCgroup> units;
  for (const fs::path& folder : folders) {
    if (!IsCalled(UnitNameOf(folder), name)) continue;
    NamedCgroup unit = NameOf(folder, places);
    if (name.ends_with('@')) unit.name.resize(unit.name.find('@') + 1);
    if (unit.home == places.cgroups) return {unit};
    if (!absl::c_linear_search(units, unit)) units.push_back(unit);
  }
  return units;
}

absl::Status AmbiguousUnit(const std::string& unit,
                           const std::vector<NamedCgroup>& found) {
  std::vector<std::string> paths;
  for (const NamedCgroup& one : found) {
    std::ranges::copy(one.Folders(), std::back_inserter(paths));
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "several users or containers run a unit '", unit,
      "'; give --cgroup with one of ", absl::StrJoin(paths, ", ")));
}

absl::Status UnknownUnit(const std::string& unit,
                         const std::vector<fs::path>& folders) {
  std::set<std::string> running;
  for (const fs::path& folder : folders) {
    if (!HasUnitType(folder)) continue;
    running.emplace(absl::StripSuffix(UnitNameOf(folder), ".service"));
  }
  const std::string guess =
      DidYouMean(SimilarNames(absl::StripSuffix(unit, ".service"), running));
  return absl::NotFoundError(absl::StrCat(
      "no systemd unit '", unit, "' is running",
      guess.empty() ? "; 'systemd-cgls' lists them" + NamespaceAdvice()
                    : guess));
}

// containerd's own client takes any word for an ID, and makes NAMESPACE/ID.
std::string ContainerIdOf(const fs::path& folder, const CgroupPlaces& places) {
  const std::string name = folder.filename();
  const absl::string_view digits = ContainerIdIn(name);
  if (!digits.empty()) return std::string(digits);
  return Exists(places.root / kContainerdTasks /
                folder.parent_path().filename() / name)
             ? name
             : "";
}

// As engines print them, but long enough to differ after `typed` digits.
std::string ListIds(const std::map<std::string, fs::path>& containers,
                    size_t typed) {
  constexpr size_t kMostListed = 5;
  std::vector<std::string> ids;
  for (const auto& [id, folder] : containers) {
    if (ids.size() == kMostListed) {
      ids.push_back(absl::StrCat(containers.size() - ids.size(), " more"));
      break;
    }
    ids.push_back(id.substr(0, std::max<size_t>(12, typed + 4)));
  }
  return absl::StrJoin(ids, ", ");
}

}  // namespace

std::vector<fs::path> NamedCgroup::Folders() const {
  std::vector<fs::path> found;
  std::vector<fs::path> parents = {home};
  for (size_t i = 0; i < parents.size(); ++i) {
    for (const fs::path& folder : ChildCgroups(parents[i])) {
      if (IsCalled(folder.filename().native(), name)) {
        found.push_back(folder);
      } else if (IsSlice(folder)) {
        parents.push_back(folder);
      }
    }
  }
  return found;
}

absl::StatusOr<CgroupPlaces> CgroupPlaces::OfThisHost() {
  const CgroupMounts mounts = FindCgroupMounts();
  if (!mounts.root.empty()) return CgroupPlaces{mounts.root};
  if (!mounts.part.empty()) return CgroupPlaces{mounts.part};
  return absl::FailedPreconditionError(absl::StrCat(
      "units and containers are found by cgroup v2, which is not mounted; ",
      mounts.has_v1 ? "boot with systemd.unified_cgroup_hierarchy=1"
                    : "mount it at /sys/fs/cgroup",
      ", or use --comm or -p"));
}

absl::StatusOr<NamedCgroup> FindUnit(const std::string& unit,
                                     const CgroupPlaces& places) {
  const std::vector<fs::path> folders = CgroupsBelow(places.cgroups);
  const std::vector<std::string> meanings = MeaningsOf(unit, places);
  std::optional<NamedCgroup> idle;
  for (const std::string& name : meanings) {
    const std::vector<NamedCgroup> found = UnitsCalled(name, folders, places);
    if (found.size() > 1) return AmbiguousUnit(unit, found);
    if (found.empty()) continue;
    if (std::ranges::any_of(found[0].Folders(), IsPopulated)) return found[0];
    if (!idle) idle = found[0];
  }
  if (idle) return *idle;
  for (const std::string& name : meanings) {
    if (UnitFileOf(name, places)) return NamedCgroup{places.cgroups, name};
  }
  return UnknownUnit(unit, folders);
}

absl::StatusOr<NamedCgroup> FindContainer(const std::string& id_prefix,
                                          const CgroupPlaces& places) {
  // kubectl prints "containerd://ID".
  const std::string prefix = id_prefix.substr(id_prefix.rfind('/') + 1);
  std::map<std::string, fs::path> all;
  for (const fs::path& folder : CgroupsBelow(places.cgroups)) {
    const std::string id = ContainerIdOf(folder, places);
    if (id.empty()) continue;
    // The outermost counts, unless an engine has left it behind empty.
    fs::path& known = all[id];
    if (known.empty() || !IsPopulated(known)) known = folder;
  }
  if (all.contains(prefix)) return NameOf(all[prefix], places);
  std::map<std::string, fs::path> matches = all;
  std::erase_if(matches, [&](const auto& container) {
    return prefix.empty() ||
           !absl::StartsWithIgnoreCase(container.first, prefix);
  });
  if (matches.size() == 1) return NameOf(matches.begin()->second, places);
  if (!matches.empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "'", prefix, "' is ambiguous: it begins the IDs of the containers ",
        ListIds(matches, prefix.size()), "; give more of the ID"));
  }
  return absl::NotFoundError(absl::StrCat(
      "no running container has an ID that begins with '", prefix, "'",
      std::ranges::all_of(prefix, absl::ascii_isxdigit)
          ? ""
          : "; give its ID and not its name",
      all.empty() ? "; 'docker ps', 'podman ps' or 'crictl ps' shows IDs" +
                        NamespaceAdvice()
                  : "; there are " + ListIds(all, 0)));
}

}  // namespace cairn
