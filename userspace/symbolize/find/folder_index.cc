#include "userspace/symbolize/find/folder_index.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/elf/elf_file.h"

namespace cairn {
namespace {

std::vector<std::string> PathsUnder(
    const std::map<std::string, std::vector<std::string>>& index,
    const std::string& key) {
  const auto found = index.find(key);
  return found == index.end() ? std::vector<std::string>() : found->second;
}

struct stat StatusAt(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status;
}

}  // namespace

FolderIndex::FolderIndex(const std::vector<std::string>& folders) {
  namespace fs = std::filesystem;
  for (const std::string& folder : folders) {
    Add(folder);  // It may be a file.
    std::error_code error;
    for (fs::recursive_directory_iterator entry(
             folder, fs::directory_options::skip_permission_denied, error);
         entry != fs::recursive_directory_iterator(); entry.increment(error)) {
      Add(entry->path());
    }
  }
}

void FolderIndex::Add(const std::string& path) {
  constexpr int64_t kMayBeGrowingNs = 60 * kNanosPerSecond;
  if (const struct stat status = StatusAt(path);
      S_ISDIR(status.st_mode) ||
      UnixNanos() - ToNanos(status.st_ctim) < kMayBeGrowingNs) {
    watched_.emplace_back(path, StampOf(status));
  }
  absl::StatusOr<UniqueFd> fd = OpenRegularFile(path);
  if (!fd.ok()) return;
  const auto file = ElfFile::Open(Share(*std::move(fd)));
  if (!file.ok()) return;
  by_name_[std::filesystem::path(path).filename()].push_back(path);
  if ((*file)->FindSection(".debug_cu_index") != nullptr) {
    packages_.push_back(path);
  } else {
    by_build_id_[(*file)->NotedBuildId().bytes].push_back(path);
  }
}

bool FolderIndex::IsOutdated() const {
  return std::ranges::any_of(watched_, [](const auto& entry) {
    return StampOf(StatusAt(entry.first)) != entry.second;
  });
}

std::vector<std::string> FolderIndex::WithBuildId(const BuildId& id) const {
  // Any file without a note might have that hash.
  return PathsUnder(by_build_id_,
                    id.kind == BuildIdKind::kContentHash ? "" : id.bytes);
}

std::vector<std::string> FolderIndex::WithName(
    const std::string& basename) const {
  return PathsUnder(by_name_, basename);
}

}  // namespace cairn
