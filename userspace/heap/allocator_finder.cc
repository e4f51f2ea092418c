#include "userspace/heap/allocator_finder.h"

#include <elf.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <vector>

#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"
#include "userspace/elf/elf_file.h"
#include "userspace/heap/allocator_sites.h"
#include "userspace/heap/paused_thread.h"
#include "userspace/heap/program_files.h"

namespace cairn {
namespace {

ProcSnapshot SnapshotOf(uint32_t pid) {
  return TakeProcSnapshot(ProcView::System(), pid);
}

std::string ReadPathArgument(const cairn_hold& hold) {
  std::string path(PATH_MAX, '\0');
  ProcView::System().ReadMemory(hold.tid, hold.address, path.data(),
                                path.size());
  return path.substr(0, path.find('\0'));
}

}  // namespace

void AllocatorFinder::Prepare(const std::string& command) {
  ExamineProgram(getpid(), FindCommand(command));
  // The system's dynamic linker, for the children of a program that has no
  // execve to probe, such as one in Go.
  if (const SharedFd shell = OpenAsThread(getpid(), "/bin/sh")) {
    ExamineProgram(getpid(), InterpreterOf(shell));
  }
  for (const auto& [pid, change] : capture_.TakeChangedPids()) {
    ExamineMappings(SnapshotOf(pid));
  }
  AddProbes();
}

void AllocatorFinder::Update() {
  HeapProbes& probes = capture_.heap();
  const std::vector<cairn_hold> holds = probes.TakeHolds();
  for (const cairn_hold& hold : holds) {
    if (hold.site == CAIRN_HEAP_LOADED) {
      ExamineMappings(SnapshotOf(hold.pid));
    } else if (hold.site == CAIRN_HEAP_EXEC) {
      ExamineProgram(hold.tid, ReadPathArgument(hold));
    } else if (const absl::Status restored = data_mappings_.Restore(hold);
               !restored.ok()) {
      warn_(std::string(restored.message()));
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

  for (auto& [pid, change] : capture_.TakeChangedPids()) {
    ProcSnapshot snapshot = SnapshotOf(pid);
    // It has ended, but its program may well be run again.
    if (snapshot.mappings.empty()) snapshot = {pid, std::move(change.mappings)};
    if (change.is_new || !HasProbedLoader(snapshot)) ExamineMappings(snapshot);
  }
  WarnOfLateProbes();
  AddProbes();
}

void AllocatorFinder::WarnOfLateProbes() const {
  for (const Unprobed& late : unprobed_) {
    if (!late.sites.Has(CAIRN_HEAP_MALLOC)) continue;
    warn_(absl::StrCat("the allocator in ", ToPrintable(late.path),
                       " was in use before cairn found it, so its first "
                       "allocations are missing"));
  }
}

void AllocatorFinder::AddProbes() {
  if (!unprobed_.empty()) capture_.CoverPresentTargets();
  for (const auto& [file, path, sites] : std::exchange(unprobed_, {})) {
    data_mappings_.AddProbedFile(file, sites);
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

HeapSites AllocatorFinder::SitesOf(const ElfFile& file,
                                   const std::string& path) const {
  HeapSites sites = FindHeapSites(file, file);
  if (!sites.entries.empty() || file.FindSection(".symtab") != nullptr)
    return sites;
  if (const std::shared_ptr<ElfFile> debug = find_debug_file_(file, path)) {
    return FindHeapSites(file, *debug);
  }
  // A static PIE has a table of dynamic symbols, with only the null one.
  const ElfSection* imports = file.FindSection(".dynsym");
  const bool is_static =
      file.FindSection(".interp") == nullptr &&
      (imports == nullptr || imports->size <= sizeof(Elf64_Sym));
  if (is_static && file.FindSection(".go.buildinfo") == nullptr) {
    warn_(absl::StrCat(
        ToPrintable(path),
        " is static and stripped, so its allocations cannot be seen; "
        "give the folder of its debug file with --debug-dir"));
  }
  return {};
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
  HeapSites sites = SitesOf(**elf, path);
  known->second = sites.Has(CAIRN_HEAP_LOADED);
  if (!sites.entries.empty())
    unprobed_.push_back({file, path, std::move(sites)});
  return known->second;
}

}  // namespace cairn
