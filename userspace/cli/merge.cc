#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "userspace/base/errors.h"
#include "userspace/base/output_file.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/cli/command.h"
#include "userspace/cli/view_flags.h"
#include "userspace/query/export/output.h"
#include "userspace/query/load/input_files.h"
#include "userspace/query/load/inputs.h"

namespace cairn {
namespace {

// The same command run twice would otherwise double the counts in silence.
absl::Status WarnIfFolderHolds(const std::string& output,
                               const std::vector<std::string>& arguments) {
  std::error_code absent;
  if (!std::filesystem::exists(output, absent)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<InputFile> files,
                   ListInputFiles(arguments));
  for (const InputFile& file : files) {
    if (file.from_folder &&
        std::filesystem::equivalent(file.path, output, absent)) {
      PrintWarning(output +
                   " lies in a folder that is merged, so it is an input too; "
                   "if it is an earlier sum of that folder, samples count "
                   "twice");
    }
  }
  return absl::OkStatus();
}

class MergeCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Option("-o,--output", "OUT", &output_,
                 "The merged profile, which may also be an input (required)");
    flags.Option("--skip-bad", "", &options_.skip_bad,
                 "Warn of an input that cannot be read, and go on without it");
    DeclarePeriod(flags, options_);
    flags.Argument(
        "FILE", &files_,
        "Raw profiles, pprof files, folded or perf script text, folders, or -");
    flags.Footer(
        "Counts stay exact; sample times are dropped. An OUT that ends like "
        "an\n"
        "export format, such as .pb.gz, is written in that format.\n\n"
        "Example:  cairn merge -o fleet.cairn host1/ host2/ --since 1h");
  }

  absl::StatusOr<int> Run() override {
    if (output_.empty()) return UsageError("merge needs an output: -o OUT");
    RETURN_IF_ERROR(WarnIfFolderHolds(output_, files_));
    ASSIGN_OR_RETURN(const std::unique_ptr<OutputFile> output,
                     CreateProfileOutput(output_));
    ASSIGN_OR_RETURN(const Inputs inputs, ReadInputs(files_, options_));
    RETURN_IF_ERROR(
        PublishProfile(inputs.profile, output_, PrintWarning, *output));

    uint64_t samples = 0;
    for (const Sample& sample : inputs.profile.samples) samples += sample.count;
    PrintNote(absl::StrCat(
        "merged ", Counted(inputs.files, "profile", "profiles"),
        samples == 0 && !inputs.profile.samples.empty()
            ? ""
            : " (" + Counted(samples, "sample", "samples") + ")",
        " into ", output_ == "-" ? "standard output" : output_,
        inputs.skipped == 0 ? "" : "; skipped " + WithCommas(inputs.skipped)));
    return 0;
  }

 private:
  std::string output_;
  std::vector<std::string> files_;
  InputOptions options_{.messages = PrintedMessages(), .merging = true};
};

const bool kMergeRegistered = RegisterCommand<MergeCommand>(
    50, "merge", "Sum profiles into one, across runs, boots and hosts");

}  // namespace
}  // namespace cairn
