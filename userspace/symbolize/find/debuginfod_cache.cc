#include "userspace/symbolize/find/debuginfod_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"

namespace cairn {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kDaySeconds = int64_t{24} * 60 * 60;
// Its modification time is that of the last cleaning.
constexpr char kCleaningInterval[] = "cache_clean_interval_s";
// With the files that a killed download leaves. The folder may hold others,
// since the user chooses it.
constexpr LazyRE2 kEntry = {R"([0-9a-f]+/(debuginfo|executable)(\.\w{6})?)"};

fs::path FolderIn(const char* variable, const fs::path& otherwise) {
  const char* const value = getenv(variable);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

fs::path CacheFolder() {
  const fs::path home = FolderIn("HOME", "/");
  const fs::path legacy = home / ".debuginfod_client_cache";
  return FolderIn(
      "DEBUGINFOD_CACHE_PATH",
      access(legacy.c_str(), F_OK) == 0
          ? legacy
          : FolderIn("XDG_CACHE_HOME", home / ".cache") / "debuginfod_client");
}

// An entry's folder, for its owner alone. A failure shows when it is used.
void MakeParentOf(const fs::path& path) {
  mkdir(path.parent_path().c_str(), 0700);
}

UniqueFd CreateIfAbsent(const fs::path& path) {
  return UniqueFd(
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

std::vector<fs::path> EntriesIn(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::recursive_directory_iterator
           file(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && file != end; file.increment(error)) {
    if (file.depth() > 0) file.disable_recursion_pending();
    if (RE2::FullMatch(file->path().lexically_relative(folder).string(),
                       *kEntry)) {
      entries.push_back(file->path());
    }
  }
  return entries;
}

}  // namespace

absl::StatusOr<DebuginfodCache> DebuginfodCache::Open() {
  DebuginfodCache cache(CacheFolder());
  MakeParentOf(cache.folder_);
  std::error_code error;
  fs::create_directories(cache.folder_, error);
  if (error) {
    return ErrnoError("cannot make " + cache.folder_.string(), error.value());
  }
  cache.CleanIfDue();
  return cache;
}

DebuginfodCache::State DebuginfodCache::Find(const std::string& entry) const {
  const std::string path = PathOf(entry);
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return State::kUnknown;
  if (file.st_size > 0) return State::kPresent;
  if (time(nullptr) - file.st_mtime < Setting("cache_miss_s", 600)) {
    return State::kRecentlyMissed;
  }
  unlink(path.c_str());
  return State::kUnknown;
}

absl::StatusOr<bool> DebuginfodCache::Add(
    const std::string& entry, absl::FunctionRef<bool(int fd)> write) const {
  const std::string path = PathOf(entry);
  MakeParentOf(path);
  std::string partial = path + ".XXXXXX";
  const UniqueFd file(mkostemp(partial.data(), O_CLOEXEC));
  if (!file.valid()) return ErrnoError("cannot write " + path);
  absl::Cleanup discard = [&] {
    unlink(partial.c_str());
    rmdir(fs::path(path).parent_path().c_str());  // If that leaves it empty.
  };
  if (!write(file.get())) return false;
  if (fchmod(file.get(), 0400) != 0 ||
      rename(partial.c_str(), path.c_str()) != 0) {
    return ErrnoError("cannot write " + path);
  }
  std::move(discard).Cancel();
  return true;
}

void DebuginfodCache::AddMiss(const std::string& entry) const {
  MakeParentOf(PathOf(entry));
  CreateIfAbsent(PathOf(entry));
}

int64_t DebuginfodCache::Setting(const char* name, int64_t otherwise) const {
  const absl::StatusOr<UniqueFd> file = OpenRegularFile(folder_ / name);
  int64_t value = 0;
  return file.ok() && absl::SimpleAtoi(ReadAt(file->get(), 0, 32), &value)
             ? value
             : otherwise;
}

void DebuginfodCache::CleanIfDue() const {
  const fs::path stamp = folder_ / kCleaningInterval;
  if (const UniqueFd made = CreateIfAbsent(stamp); made.valid()) {
    WriteAll(made.get(), absl::StrCat(kDaySeconds)).IgnoreError();
  }
  const time_t now = time(nullptr);
  struct stat file{};
  if (stat(stamp.c_str(), &file) != 0 ||
      now - file.st_mtime < Setting(kCleaningInterval, kDaySeconds)) {
    return;
  }
  utimensat(AT_FDCWD, stamp.c_str(), nullptr, 0);
  const int64_t longest_unused = Setting("max_unused_age_s", 7 * kDaySeconds);
  for (const fs::path& entry : EntriesIn(folder_)) {
    if (lstat(entry.c_str(), &file) == 0 &&
        now - file.st_atime >= longest_unused) {
      unlink(entry.c_str());
      rmdir(entry.parent_path().c_str());
    }
  }
}

}  // namespace cairn
