#include "userspace/heap/allocator_finder.h"

#include <linux/limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/file.h"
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

}  // namespace

void AllocatorFinder::ExpectCommand(const std::string& name) {
  if (absl::StrContains(name, '/')) return ExamineProgram(getpid(), name);
  const char* folders = getenv("PATH");
  for (const absl::string_view folder :
       absl::StrSplit(folders ? folders : "/bin:/usr/bin", ':')) {
    const std::string path = std::filesystem::path(std::string(folder)) / name;
    if (access(path.c_str(), X_OK) == 0) return ExamineProgram(getpid(), path);
  }
}

void AllocatorFinder::Update() {
  capture_.heap().ServeHolds([&](const cairn_hold& hold) {
    // A probe that is added now must reach it, however young it is.
    capture_.CoverNow(hold.pid);
    if (hold.path == 0) return ExamineProcess(hold.pid);
    ExamineProgram(hold.tid, ReadPathArgument(hold));
  });
  for (const uint32_t pid : capture_.TakeChangedPids()) ExamineProcess(pid);
}

void AllocatorFinder::ExamineProcess(uint32_t pid) {
  const ProcSnapshot snapshot = TakeProcSnapshot(ProcView::System(), pid);
  for (const MappingReport& mapping : snapshot.mappings) {
    const auto key = std::tuple(mapping.device, mapping.inode, mapping.path);
    if (mapping.inode == 0 || seen_mappings_.contains(key)) continue;
    const MappedFile file{
        .path = mapping.path,
        .inode = mapping.inode,
        .device = mapping.device,
        .start = mapping.start,
        .end = mapping.end,
        .seen_unix_ns = Clock::System().UnixOffset() + MonotonicNanos()};
    opener_.Find(file, snapshot.tid, [&](const ModuleOrigin& found) {
      seen_mappings_.insert(key);
      ExamineFile(found.file, mapping.path);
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

void AllocatorFinder::ExamineFile(const SharedFd& file,
                                  const std::string& path) {
  struct stat status{};
  fstat(file->get(), &status);
  if (!examined_
           .insert({status.st_dev, status.st_ino,
                    static_cast<uint64_t>(status.st_ctim.tv_sec),
                    static_cast<uint64_t>(status.st_ctim.tv_nsec)})
           .second) {
    return;
  }
  const auto elf = ElfFile::Open(file);
  if (!elf.ok()) return;
  const absl::Status added =
      capture_.heap().Add(file->get(), FindHeapSites(**elf));
  if (!added.ok()) {
    warn_(absl::StrCat("allocations in ", path,
                       " may be missed: ", added.message()));
  }
}

}  // namespace cairn
