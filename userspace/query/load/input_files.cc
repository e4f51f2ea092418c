#include "userspace/query/load/input_files.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/raw/reader.h"
#include "userspace/query/export/exporters.h"

namespace cairn {
namespace {

// Hidden files are still being written, and ".old" ones were replaced.
bool IsProfileInFolder(const std::filesystem::path& path) {
  const std::string name = path.filename();
  if (name.starts_with('.') || name.ends_with(".old")) return false;
  if (HasInputEnding(name)) return true;
  const absl::StatusOr<UniqueFd> file = OpenRegularFile(path);
  return file.ok() && LooksLikeRawProfile(ReadAt(file->get(), 0, 8));
}

absl::StatusOr<std::vector<std::string>> ProfilesIn(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    std::error_code gone;
    if (entry->is_regular_file(gone) && IsProfileInFolder(entry->path())) {
      paths.push_back(entry->path());
    }
  }
  if (error) return ErrnoError(folder, error.value());
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

absl::StatusOr<std::vector<InputFile>> ListInputFiles(
    const std::vector<std::string>& arguments) {
  if (std::ranges::count(arguments, "-") > 1) {
    return UsageError("standard input ('-') can be read only once");
  }
  std::vector<InputFile> files;
  for (const std::string& argument : arguments) {
    std::error_code reported_on_opening;
    if (argument == "-" ||
        !std::filesystem::is_directory(argument, reported_on_opening)) {
      files.push_back({argument});
      continue;
    }
    ASSIGN_OR_RETURN(std::vector<std::string> paths, ProfilesIn(argument));
    for (std::string& path : paths) files.push_back({std::move(path), true});
  }
  if (files.empty() && !arguments.empty()) {
    return absl::NotFoundError(
        arguments[0] +
        ": no profiles (*.cairn, *.pb.gz or *.folded) in this folder");
  }
  return files;
}

}  // namespace cairn
