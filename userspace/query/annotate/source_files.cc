#include "userspace/query/annotate/source_files.h"

#include <sys/stat.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "userspace/base/text.h"
#include "userspace/profile/language_frames.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {
namespace {

constexpr char kCureForOtherVersion[] =
    "; record again, or give --source-dir the version that ran";

}  // namespace

SourceFiles::SourceFiles(const Profile& profile,
                         std::vector<std::string> source_dirs,
                         std::vector<std::string> debug_dirs)
    : profile_(profile),
      source_dirs_(std::move(source_dirs)),
      finder_(DebugFinder::WithoutNetwork(std::move(debug_dirs))) {}

std::string SourceFiles::PathOf(ModuleId module, absl::string_view function,
                                absl::string_view file) const {
  const Module& holder = profile_.modules[module];
  const Runtime* runtime =
      IsLanguageModule(holder) ? RuntimeOfModule(holder.path) : nullptr;
  return runtime == nullptr ? std::string(file)
                            : runtime->SourcePath(function, file);
}

const SourceFile* SourceFiles::Find(ModuleId module, const std::string& path) {
  const auto [known, is_new] = files_.try_emplace({module, path});
  std::optional<SourceFile>& file = known->second;
  if (is_new) {
    Origin& origin = OriginOf(module);
    absl::StatusOr<SourceFile> read = origin.reader.Read(path);
    if (read.ok()) {
      CheckAge(file.emplace(*std::move(read)), origin);
    } else {
      Note(absl::IsNotFound(read.status()) ? Trouble::kMissing
                                           : Trouble::kRefused,
           path, std::string(read.status().message()));
    }
  }
  return file ? &*file : nullptr;
}

std::string SourceFiles::LineOfCode(ModuleId module, const std::string& path,
                                    uint32_t number) {
  const SourceFile* file = Find(module, path);
  if (file == nullptr) return "";
  if (number > file->text.line_count()) {
    Note(Trouble::kTooShort, file->path,
         absl::StrCat(file->path, " has no line ", number,
                      ", so it is not the source of this code",
                      kCureForOtherVersion));
  }
  return file->text.Line(number);
}

SourceFiles::Origin& SourceFiles::OriginOf(ModuleId module) {
  if (const auto known = origins_.find(module); known != origins_.end()) {
    return known->second;
  }
  const Module& code = profile_.modules[module];
  const FoundFile binary = code.kind == ModuleKind::kFile
                               ? finder_.Find(code, {}).binary
                               : FoundFile();
  struct stat status{};
  if (binary) fstat(binary.elf->fd()->get(), &status);
  Origin origin{binary.path,
                absl::ToUnixNanos(absl::TimeFromTimespec(status.st_mtim)),
                SourceReader(source_dirs_,
                             std::filesystem::path(binary.path).parent_path())};
  return origins_.emplace(module, std::move(origin)).first->second;
}

// The recording's start serves for a script, and for a binary that has been
// rebuilt or copied since.
void SourceFiles::CheckAge(const SourceFile& file, const Origin& origin) {
  const int64_t start_ns = profile_.info.start_unix_ns;
  std::string older;
  if (!origin.binary.empty() && file.modified_unix_ns > origin.built_unix_ns) {
    older = "the binary " + origin.binary;
  } else if (start_ns != 0 && file.modified_unix_ns > start_ns) {
    older = "the recording";
  } else {
    return;
  }
  Note(Trouble::kNewer, file.path,
       absl::StrCat(file.path, " is newer than ", older,
                    ", so its lines may have moved", kCureForOtherVersion));
}

void SourceFiles::Note(Trouble trouble, const std::string& path,
                       std::string message) {
  troubles_.try_emplace(trouble, Troubled{std::move(message)})
      .first->second.paths.insert(path);
}

void SourceFiles::Report(const WarningSink& warn) const {
  for (const auto& [trouble, troubled] : troubles_) {
    const size_t others = troubled.paths.size() - 1;
    warn(others == 0
             ? troubled.first_message
             : absl::StrCat(troubled.first_message, " (likewise ",
                            Counted(others, "other file", "other files"), ")"));
  }
}

}  // namespace cairn
