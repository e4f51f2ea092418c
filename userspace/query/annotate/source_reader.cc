#include "userspace/query/annotate/source_reader.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <functional>
#include <numeric>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

using Path = std::filesystem::path;

constexpr int64_t kLargestSourceMiB = 32;

constexpr absl::string_view kSourceEndings[] = {
    ".c",     ".h",      ".cc",  ".cpp", ".cxx", ".c++",  ".C",
    ".hh",    ".hpp",    ".hxx", ".tcc", ".inc", ".inl",  ".ipp",
    ".y",     ".l",      ".s",   ".S",   ".asm", ".rs",   ".go",
    ".zig",   ".f",      ".f90", ".py",  ".pyx", ".java", ".kt",
    ".scala", ".groovy", ".clj", ".js",  ".mjs", ".cjs",  ".ts"};

bool AnyoneMayReach(const Path& file) {
  for (Path dir = file; dir.has_relative_path();) {
    dir = dir.parent_path();
    struct stat status{};
    if (stat(dir.c_str(), &status) != 0 || (status.st_mode & S_IXOTH) == 0) {
      return false;
    }
  }
  return true;
}

// It judges the file that is open, whatever links led there.
absl::Status CheckNotPrivate(int fd, const struct stat& status,
                             bool is_in_source_dir) {
  std::error_code error;
  const Path real =
      std::filesystem::read_symlink(absl::StrCat("/proc/self/fd/", fd), error);
  if (error) return ErrnoError("/proc/self/fd", error.value());
  const bool is_named_as_source =
      std::ranges::count(kSourceEndings, real.extension().string()) > 0;
  const bool anyone_may_read = (status.st_mode & S_IROTH) != 0;
  if (!is_named_as_source && !anyone_may_read) {
    return absl::PermissionDeniedError(absl::StrCat(
        real.string(),
        " is private and not named as source code, so it is not shown; if it "
        "is source, put a copy that all may read in a --source-dir"));
  }
  if (is_in_source_dir ||
      (is_named_as_source ? anyone_may_read || status.st_uid == geteuid()
                          : AnyoneMayReach(real))) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(absl::StrCat(
      real.string(), " is private, so it is not shown; if it is the source, ",
      "add --source-dir ", real.parent_path().string()));
}

absl::Status Unusable(const absl::Status& why) {
  return {why.code(),
          absl::StrCat(why.message(), "; --source-dir DIR can supply a copy")};
}

absl::StatusOr<SourceFile> ReadText(const std::string& path,
                                    bool is_in_source_dir) {
  const absl::StatusOr<UniqueFd> file = OpenRegularFile(path);
  if (!file.ok()) return Unusable(file.status());
  struct stat status{};
  if (fstat(file->get(), &status) != 0) return ErrnoError(path);
  RETURN_IF_ERROR(CheckNotPrivate(file->get(), status, is_in_source_dir));
  if (status.st_size > kLargestSourceMiB << 20) {
    return Unusable(absl::OutOfRangeError(
        absl::StrCat(path, ": larger than ", kLargestSourceMiB, " MiB")));
  }
  // No more than its size, which is 0 for the files in /proc that would block.
  std::string bytes = ReadAt(file->get(), 0, status.st_size);
  if (absl::StrContains(bytes, '\0')) {
    return Unusable(absl::InvalidArgumentError(path + ": not text"));
  }
  return SourceFile{Path(path).lexically_normal(),
                    absl::ToUnixNanos(absl::TimeFromTimespec(status.st_mtim)),
                    SourceText(std::move(bytes))};
}

}  // namespace

SourceReader::SourceReader(const std::vector<std::string>& source_dirs,
                           std::string binary_dir)
    : binary_dir_(std::move(binary_dir)) {
  for (const std::string& dir : source_dirs) trees_.push_back({dir});
}

// The best first: the more of the path is found in a source folder, the better.
std::vector<SourceReader::Candidate> SourceReader::CandidatesFor(
    const Path& path) {
  std::vector<Path> parts;
  for (const Path& part : path.lexically_normal().relative_path()) {
    if (part != "..") parts.push_back(part);
  }
  std::vector<Candidate> candidates;
  Path left_off;
  for (auto first = parts.begin(); first != parts.end(); left_off /= *first++) {
    const Path rest =
        std::accumulate(first, parts.end(), Path(), std::divides());
    for (Tree& tree : trees_) {
      if (tree.stands_for.value_or(left_off) != left_off) continue;
      candidates.push_back({tree.dir / rest, &tree, left_off});
    }
  }
  // Both, since a folder before a ".." may be a link, or may be gone.
  candidates.push_back({path});
  candidates.push_back({path.lexically_normal()});
  if (path.is_relative() && !binary_dir_.empty()) {
    candidates.push_back({(binary_dir_ / path).lexically_normal()});
  }
  return candidates;
}

absl::StatusOr<SourceFile> SourceReader::Read(const std::string& path) {
  if (path.size() >= PATH_MAX || absl::StrContains(path, '\0')) {
    return absl::InvalidArgumentError(
        "the profile has no valid path for a source file; record again");
  }
  absl::Status first_refusal;
  for (const Candidate& candidate : CandidatesFor(path)) {
    absl::StatusOr<SourceFile> file =
        ReadText(candidate.path, candidate.tree != nullptr);
    if (file.ok()) {
      if (candidate.tree != nullptr)
        candidate.tree->stands_for = candidate.left_off;
      return file;
    }
    if (!absl::IsNotFound(file.status())) first_refusal.Update(file.status());
  }
  RETURN_IF_ERROR(first_refusal);
  return absl::NotFoundError(
      absl::StrCat("the source file ", Path(path).lexically_normal().string(),
                   " is missing; add --source-dir DIR, where DIR has that path "
                   "or an ending of it"));
}

}  // namespace cairn
