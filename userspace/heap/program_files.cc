#include "userspace/heap/program_files.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/file.h"
#include "userspace/base/proc_view.h"
#include "userspace/elf/elf_file.h"

namespace cairn {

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

}  // namespace cairn
