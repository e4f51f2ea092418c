#include "userspace/base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

std::optional<uint32_t> SudoId(const char* variable) {
  const char* text = getenv(variable);
  uint32_t id = 0;
  if (geteuid() != 0 || text == nullptr || !absl::SimpleAtoi(text, &id)) {
    return std::nullopt;
  }
  return id;
}

std::optional<int> InheritedDescriptor(absl::string_view path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  int fd = 0;
  if ((absl::ConsumePrefix(&path, "/dev/fd/") ||
       absl::ConsumePrefix(&path, "/proc/self/fd/")) &&
      absl::SimpleAtoi(path, &fd)) {
    return fd;
  }
  return std::nullopt;
}

// The stream that `path` names, or no descriptor if a file is to be made.
absl::StatusOr<UniqueFd> OpenIfStream(const std::string& path) {
  const std::string failure = "cannot write " + path;
  UniqueFd stream;
  struct stat found{};
  if (const std::optional<int> fd = InheritedDescriptor(path)) {
    stream.Reset(fcntl(*fd, F_DUPFD_CLOEXEC, 3));
  } else if (lstat(path.c_str(), &found) != 0 || S_ISREG(found.st_mode)) {
    return stream;
  } else if (S_ISLNK(found.st_mode)) {
    return absl::FailedPreconditionError(
        failure + ": it is a symbolic link; name the file itself");
  } else if (S_ISDIR(found.st_mode)) {
    return ErrnoError(failure, EISDIR);
  } else if (S_ISCHR(found.st_mode) || (S_ISFIFO(found.st_mode) &&
                                        (found.st_uid == geteuid() ||
                                         found.st_uid == SudoId("SUDO_UID")))) {
    stream.Reset(
        open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY));
  } else {
    return absl::FailedPreconditionError(failure + ": not a regular file");
  }
  if (!stream.valid()) return ErrnoError(failure);
  return stream;
}

}  // namespace

bool NamesStandardOutput(absl::string_view path) {
  return InheritedDescriptor(path) == STDOUT_FILENO;
}

void GiveToCallingUser(int fd) {
  if (const std::optional<uint32_t> uid = SudoId("SUDO_UID")) {
    // Some file systems have no owners; the output is good all the same.
    std::ignore = fchown(fd, *uid, SudoId("SUDO_GID").value_or(-1));
  }
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(
    const std::string& path) {
  if (path.empty()) return UsageError("the output's name is empty");
  ASSIGN_OR_RETURN(UniqueFd fd, OpenIfStream(path));
  std::string hidden_path;
  if (!fd.valid()) {
    hidden_path = std::filesystem::path(path).replace_filename(".cairn-XXXXXX");
    fd.Reset(mkostemp(hidden_path.data(), O_CLOEXEC));
    if (!fd.valid()) return ErrnoError("cannot write " + path);
    GiveToCallingUser(fd.get());
  }
  return std::unique_ptr<OutputFile>(
      new OutputFile(path, std::move(hidden_path), std::move(fd)));
}

OutputFile::OutputFile(std::string path, std::string hidden_path, UniqueFd fd)
    : path_(std::move(path)),
      hidden_path_(std::move(hidden_path)),
      fd_(std::move(fd)),
      is_stream_(hidden_path_.empty()) {}

OutputFile::~OutputFile() {
  if (!hidden_path_.empty()) unlink(hidden_path_.c_str());
}

absl::Status OutputFile::Write(absl::string_view bytes) {
  return WithContext(WriteAll(fd_.get(), bytes),
                     path_ == "-" ? "standard output" : path_);
}

absl::Status OutputFile::Publish(Older older) {
  if (hidden_path_.empty()) return absl::OkStatus();
  const std::string old_path = path_ + ".old";
  if (older == Older::kKeepAsOld &&
      rename(path_.c_str(), old_path.c_str()) != 0 && errno != ENOENT) {
    return ErrnoError("cannot keep the older file as " + old_path);
  }
  if (rename(hidden_path_.c_str(), path_.c_str()) != 0) {
    return ErrnoError("cannot write " + path_);
  }
  hidden_path_.clear();
  return absl::OkStatus();
}

}  // namespace cairn
