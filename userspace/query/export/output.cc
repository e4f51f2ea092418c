#include "userspace/query/export/output.h"

#include <unistd.h>

#include <filesystem>
#include <optional>
#include <system_error>

#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/raw/writer.h"
#include "userspace/query/export/exporters.h"

namespace cairn {

absl::Status WriteOutput(const std::string& path,
                         absl::FunctionRef<absl::Status(ByteSink&)> write) {
  ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path));
  RETURN_IF_ERROR(write(*file));
  return file->Publish();
}

absl::Status WriteOutput(const std::string& path, const std::string& text) {
  return WriteOutput(path, [&](ByteSink& sink) { return sink.Write(text); });
}

absl::Status RefuseToReplaceInput(const std::string& path,
                                  const std::vector<std::string>& inputs) {
  std::error_code missing;
  for (const std::string& input : inputs) {
    if (path != "-" && std::filesystem::equivalent(path, input, missing)) {
      return UsageError(
          path + " is an input, and would be lost; give -o another name");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<OutputFile>> CreateProfileOutput(
    const std::string& path) {
  if (path.ends_with(".gz") && !ExportFormatOfPath(path)) {
    return UsageError(
        path + ": only pprof (.pb.gz) is written compressed; leave out .gz");
  }
  ASSIGN_OR_RETURN(std::unique_ptr<OutputFile> output,
                   OutputFile::Create(path));
  if (isatty(output->fd())) {
    return UsageError("a profile is not written to a terminal; use -o FILE");
  }
  return output;
}

absl::Status PublishProfile(const Profile& profile, const std::string& path,
                            const WarningSink& warn, OutputFile& output) {
  const std::optional<ExportFormat> format = ExportFormatOfPath(path);
  RETURN_IF_ERROR(format ? Export(profile, *format, warn, output)
                         : WriteRawProfile(profile, output));
  return output.Publish();
}

}  // namespace cairn
