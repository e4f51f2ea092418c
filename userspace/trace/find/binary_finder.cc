#include "userspace/trace/find/binary_finder.h"

#include <elf.h>
#include <sys/utsname.h>

#include <filesystem>
#include <optional>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

namespace fs = std::filesystem;

// In order, and empty if the folder cannot be read.
std::set<fs::path> FilesIn(const fs::path& folder) {
  std::set<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error)) {
    files.insert(file->path());
  }
  return files;
}

// musl's C library is its dynamic linker too, and has that one's name.
bool IsMuslLibc(const fs::path& path, const std::string& name) {
  return name == "libc" && path.filename().string().starts_with("ld-musl-");
}

bool GoesByName(const fs::path& path, const std::string& name) {
  const std::string file = path.filename().string() + ".";
  return file == name + "." || absl::StartsWith(file, name + ".so.") ||
         (absl::StrContains(name, ".so") && absl::StartsWith(file, name + "."));
}

// Not a linker script or a wrapper of the same name.
SharedFd OpenIfElf(const fs::path& path) {
  absl::StatusOr<UniqueFd> fd = OpenRegularFile(path);
  if (!fd.ok() || ReadAt(fd->get(), 0, SELFMAG) != ELFMAG) return nullptr;
  return Share(*std::move(fd));
}

std::optional<OpenBinary> FindMapped(const std::string& name, uint32_t pid) {
  const std::string process = absl::StrCat("/proc/", pid);
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(name, error);
  for (const fs::path& link : FilesIn(process + "/map_files")) {
    const std::string path(absl::StripSuffix(
        fs::read_symlink(link, error).string(), " (deleted)"));
    if (path != name && path != resolved && !GoesByName(path, name) &&
        !IsMuslLibc(path, name)) {
      continue;
    }
    absl::StatusOr<UniqueFd> root = OpenDirectory(process + "/root");
    if (const SharedFd file = OpenIfElf(link); file && root.ok()) {
      return OpenBinary{path, file, Share(*std::move(root))};
    }
  }
  return std::nullopt;
}

// Where the dynamic linkers of the common distributions look, LD_LIBRARY_PATH
// first. Those with a lib64 keep 32-bit libraries in lib.
std::vector<std::string> LibraryFolders() {
  std::vector<std::string> folders =
      absl::StrSplit(absl::NullSafeStringView(getenv("LD_LIBRARY_PATH")),
                     absl::ByAnyChar(":;"), absl::SkipEmpty());
  utsname system{};
  uname(&system);
  const std::string multiarch =
      absl::StrCat("/lib/", system.machine, "-linux-gnu");
  for (const char* folder : {multiarch.c_str(), "/lib64", "/lib"}) {
    for (const char* prefix : {"", "/usr"}) {
      folders.push_back(absl::StrCat(prefix, folder));
    }
  }
  folders.insert(folders.end(), {"/usr/local/lib64", "/usr/local/lib"});
  return folders;
}

std::vector<fs::path> PlacesOf(const std::string& name) {
  std::vector<fs::path> places = {name};
  for (const absl::string_view folder :
       absl::StrSplit(absl::NullSafeStringView(getenv("PATH")), ':')) {
    places.push_back(fs::path(std::string(folder)) / name);
  }
  for (const std::string& folder : LibraryFolders()) {
    for (const fs::path& file : FilesIn(folder)) {
      if (GoesByName(file, name)) places.push_back(file);
    }
  }
  // Last, since a host with glibc may have musl as well.
  for (const fs::path& file : FilesIn("/lib")) {
    if (IsMuslLibc(file, name)) places.push_back(file);
  }
  return places;
}

// A debug file is looked for beside the file itself, not beside a link to it.
OpenBinary AtRealPath(const fs::path& path, SharedFd file) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return {error ? path : real, std::move(file)};
}

}  // namespace

absl::StatusOr<ProbeSpec> ParseProbeSpec(const std::string& text) {
  size_t colon = text.find(':');
  for (size_t next = colon; next != std::string::npos;
       next = text.find(':', next + 1)) {
    if (std::error_code error;
        fs::is_regular_file(text.substr(0, next), error)) {
      colon = next;
      break;
    }
  }
  if (colon == 0 || colon == std::string::npos || colon + 1 == text.size()) {
    return UsageError(absl::StrCat("'", text, "' is not BINARY:FUNCTION"));
  }
  return ProbeSpec{text.substr(0, colon), text.substr(colon + 1)};
}

absl::StatusOr<OpenBinary> FindBinary(const std::string& name,
                                      const std::vector<uint32_t>& pids) {
  for (const uint32_t pid : pids) {
    if (std::optional<OpenBinary> mapped = FindMapped(name, pid)) {
      return *std::move(mapped);
    }
  }
  if (absl::StrContains(name, '/')) {
    ASSIGN_OR_RETURN(UniqueFd file, OpenRegularFile(name));
    return AtRealPath(name, Share(std::move(file)));
  }
  for (const fs::path& place : PlacesOf(name)) {
    if (SharedFd file = OpenIfElf(place)) {
      return AtRealPath(place, std::move(file));
    }
  }
  return absl::NotFoundError(
      absl::StrCat("no ELF program or library '", name,
                   "' here, on PATH or in the library folders; give its path"));
}

}  // namespace cairn
