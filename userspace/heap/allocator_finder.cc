#include "userspace/heap/allocator_finder.h"

#include <linux/limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <list>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/file.h"
#include "userspace/base/text.h"
#include "userspace/elf/elf_file.h"
#include "userspace/heap/allocator_sites.h"
#include "userspace/heap/paused_thread.h"

namespace cairn {
namespace {

ProcSnapshot SnapshotOf(uint32_t pid) {
  return TakeProcSnapshot(ProcView::System(), pid);
}

std::string ReadPathArgument(const cairn_hold& hold) {
  std::string path(PATH_MAX, '\0');
  ProcView::System().ReadMemory(hold.tid, hold.path, path.data(), path.size());
  return path.substr(0, path.find('\0'));
}

SharedFd OpenAsThread(uint32_t tid, const std::string& path) {
  const ProcView& proc = ProcView::System();
  if (!path.starts_with('/')) {
    return Share(
        OpenRegularFile(proc.PathOf(tid, "cwd/" + path)).value_or(UniqueFd()));
  }
  const UniqueFd root =
      OpenDirectory(proc.PathOf(tid, "root")).value_or(UniqueFd());
  return Share(OpenRegularFileIn(root.get(), path).value_or(UniqueFd()));
}

// What the kernel runs for a script, or to load a dynamic program. Empty for a
// static one.
std::string InterpreterOf(const SharedFd& file) {
  const std::string head = ReadAt(file->get(), 0, /*size=*/256);
  if (absl::string_view line = head; absl::ConsumePrefix(&line, "#!")) {
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
    return words.empty() ? "" : words[0];
  }
  const auto elf = ElfFile::Open(file);
  const ElfSection* section =
      elf.ok() ? (*elf)->FindSection(".interp") : nullptr;
  if (section == nullptr) return "";
  const absl::string_view path = (*elf)->SectionData(*section);
  return std::string(path.substr(0, path.find('\0')));
}

// As execvp finds it. Empty if there is none.
std::string FindCommand(const std::string& name) {
  if (name.empty() || absl::StrContains(name, '/')) return name;
  const char* folders = getenv("PATH");
  for (const absl::string_view folder :
       absl::StrSplit(folders ? folders : "/bin:/usr/bin", ':')) {
    const std::string path = std::filesystem::path(std::string(folder)) / name;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

}  // namespace

void AllocatorFinder::Prepare(const std::string& command) {
  ExamineProgram(getpid(), FindCommand(command));
  // The system's dynamic linker, for the children of a program that has no
  // execve to probe, such as one in Go.
  if (const SharedFd shell = OpenAsThread(getpid(), "/bin/sh")) {
    ExamineProgram(getpid(), InterpreterOf(shell));
  }
  for (const auto& [pid, is_new] : capture_.TakeChangedPids()) {
    ExamineMappings(SnapshotOf(pid));
  }
  AddProbes();
}

void AllocatorFinder::Update() {
  HeapProbes& probes = capture_.heap();
  const std::vector<cairn_hold> holds = probes.TakeHolds();
  for (const cairn_hold& hold : holds) {
    if (hold.path == 0) {
      ExamineMappings(SnapshotOf(hold.pid));
    } else {
      ExamineProgram(hold.tid, ReadPathArgument(hold));
    }
  }
  // To add a probe may wait until all holds are over, if another tool is just
  // removing one. So the threads wait in another way meanwhile.
  std::list<PausedThread> paused;
  if (probes.has_hold_expired()) {
    WarnOfLateProbes();
  } else if (!unprobed_.empty()) {
    for (const cairn_hold& hold : holds) {
      if (paused.emplace_back(hold.tid, hold.tid == launched_pid_).is_paused())
        probes.Release({hold});
    }
  }
  AddProbes();
  probes.Release(holds);
  paused.clear();

  for (const auto& [pid, is_new] : capture_.TakeChangedPids()) {
    const ProcSnapshot snapshot = SnapshotOf(pid);
    if (is_new || !HasProbedLoader(snapshot)) ExamineMappings(snapshot);
  }
  WarnOfLateProbes();
  AddProbes();
}

void AllocatorFinder::WarnOfLateProbes() const {
  for (const Unprobed& late : unprobed_) {
    if (late.sites.returning.empty()) continue;
    warn_(absl::StrCat("the allocator in ", ToPrintable(late.path),
                       " was in use before cairn found it, so its first "
                       "allocations are missing"));
  }
}

void AllocatorFinder::AddProbes() {
  if (!unprobed_.empty()) capture_.CoverPresentTargets();
  for (const auto& [file, path, sites] : std::exchange(unprobed_, {})) {
    if (const absl::Status added = capture_.heap().Add(file->get(), sites);
        !added.ok()) {
      warn_(absl::StrCat("allocations in ", ToPrintable(path),
                         " may be missed: ", added.message()));
    }
  }
}

bool AllocatorFinder::HasProbedLoader(const ProcSnapshot& snapshot) const {
  return std::ranges::any_of(
      snapshot.mappings, [&](const MappingReport& mapping) {
        const auto known = mapped_.find(
            std::tuple(mapping.device, mapping.inode, mapping.path));
        return known != mapped_.end() && known->second;
      });
}

void AllocatorFinder::ExamineMappings(const ProcSnapshot& snapshot) {
  for (const MappingReport& mapping : snapshot.mappings) {
    const auto key = std::tuple(mapping.device, mapping.inode, mapping.path);
    if (mapping.inode == 0 || mapped_.contains(key)) continue;
    const MappedFile file{
        .path = mapping.path,
        .inode = mapping.inode,
        .device = mapping.device,
        .start = mapping.start,
        .end = mapping.end,
        .seen_unix_ns = Clock::System().UnixOffset() + MonotonicNanos()};
    opener_.Find(file, snapshot.tid, [&](const ModuleOrigin& found) {
      mapped_[key] = ExamineFile(found.file, mapping.path);
      return true;
    });
  }
}

void AllocatorFinder::ExamineProgram(uint32_t tid, std::string path) {
  constexpr int kMostInterpreters = 6;  // As in the kernel.
  for (int i = 0; i <= kMostInterpreters && !path.empty(); ++i) {
    const SharedFd file = OpenAsThread(tid, path);
    if (file == nullptr) return;
    ExamineFile(file, path);
    path = InterpreterOf(file);
  }
}

bool AllocatorFinder::ExamineFile(const SharedFd& file,
                                  const std::string& path) {
  struct stat status{};
  fstat(file->get(), &status);
  const auto [known, is_new] =
      examined_.try_emplace({status.st_dev, status.st_ino,
                             static_cast<uint64_t>(status.st_ctim.tv_sec),
                             static_cast<uint64_t>(status.st_ctim.tv_nsec)});
  if (!is_new) return known->second;
  const auto elf = ElfFile::Open(file);
  if (!elf.ok()) return false;
  HeapSites sites = FindHeapSites(**elf);
  known->second = std::ranges::count(sites.entries, CAIRN_HEAP_LOADED,
                                     &ProbeSite::value) > 0;
  if (!sites.entries.empty())
    unprobed_.push_back({file, path, std::move(sites)});
  return known->second;
}

}  // namespace cairn
