#include "userspace/heap/allocator_finder.h"

#include <linux/limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/file.h"
#include "userspace/base/text.h"
#include "userspace/elf/elf_file.h"
#include "userspace/heap/allocator_sites.h"
#include "userspace/process/proc_maps.h"

namespace cairn {
namespace {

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
  for (const uint32_t pid : capture_.TakeChangedPids()) ExamineProcess(pid);
}

void AllocatorFinder::Update() {
  capture_.heap().ServeHolds([&](const cairn_hold& hold) {
    // A probe that is added now must reach it, however young it is.
    capture_.CoverNow(hold.pid);
    if (hold.path == 0) {
      ExamineProcess(hold.pid);
    } else {
      ExamineProgram(hold.tid, ReadPathArgument(hold));
    }
  });
  for (const uint32_t pid : capture_.TakeChangedPids()) {
    if (const std::optional<std::string> late = ExamineProcess(pid)) {
      warn_(absl::StrCat("the allocator in ", ToPrintable(*late),
                         " was in use before cairn found it, so its "
                         "first allocations are missing"));
    }
  }
}

std::optional<std::string> AllocatorFinder::ExamineProcess(uint32_t pid) {
  const ProcSnapshot snapshot = TakeProcSnapshot(ProcView::System(), pid);
  std::optional<std::string> new_allocator;
  bool will_be_held = false;
  for (const MappingReport& mapping : snapshot.mappings) {
    if (mapping.inode == 0) continue;
    const auto key = std::tuple(mapping.device, mapping.inode, mapping.path);
    if (const auto known = mapped_.find(key); known != mapped_.end()) {
      will_be_held |= known->second;
      continue;
    }
    const MappedFile file{
        .path = mapping.path,
        .inode = mapping.inode,
        .device = mapping.device,
        .start = mapping.start,
        .end = mapping.end,
        .seen_unix_ns = Clock::System().UnixOffset() + MonotonicNanos()};
    opener_.Find(file, snapshot.tid, [&](const ModuleOrigin& found) {
      const Finding finding = ExamineFile(found.file, mapping.path);
      if (finding.is_new && finding.is_allocator) new_allocator = mapping.path;
      will_be_held |= finding.is_loader && !finding.is_new;
      mapped_[key] = finding.is_loader;
      return true;
    });
  }
  return will_be_held ? std::nullopt : new_allocator;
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

AllocatorFinder::Finding AllocatorFinder::ExamineFile(const SharedFd& file,
                                                      const std::string& path) {
  struct stat status{};
  fstat(file->get(), &status);
  const auto [known, is_new] =
      examined_.try_emplace({status.st_dev, status.st_ino,
                             static_cast<uint64_t>(status.st_ctim.tv_sec),
                             static_cast<uint64_t>(status.st_ctim.tv_nsec)});
  if (!is_new) return {.is_loader = known->second};
  const auto elf = ElfFile::Open(file);
  if (!elf.ok()) return {};
  const HeapSites sites = FindHeapSites(**elf);
  if (const absl::Status added = capture_.heap().Add(file->get(), sites);
      !added.ok()) {
    warn_(absl::StrCat("allocations in ", ToPrintable(path),
                       " may be missed: ", added.message()));
  }
  known->second = std::ranges::count(sites.entries, CAIRN_HEAP_LOADED,
                                     &ProbeSite::value) > 0;
  return {.is_new = true,
          .is_allocator = !sites.returning.empty(),
          .is_loader = known->second};
}

}  // namespace cairn
