#include "userspace/query/load/inputs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/unique_fd.h"
#include "userspace/profile/merge/merge.h"
#include "userspace/query/export/exporters.h"
#include "userspace/query/load/input_files.h"
#include "userspace/query/load/time_limits.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn {
namespace {

// Summing is a quarter of the work and has one thread, so more would only wait.
constexpr size_t kMostThreads = 4;
// Several files that are read ahead are in memory at once.
constexpr off_t kLargestFileReadAhead = 1 << 20;

struct OpenInput {
  OpenInput(UniqueFd file, bool expect_folded)
      : fd(std::move(file)),
        reader(ByteSource::FromDescriptor(fd.get()), expect_folded) {}

  UniqueFd fd;
  ProfileReader reader;
};

struct LoadedInput {
  ProfileFile file;
  bool lacks_times = false;  // Whether any of its samples does.
};

struct PendingInput {
  absl::Status Open() {
    if (open) return absl::OkStatus();
    if (file.path == "-" && isatty(STDIN_FILENO)) {
      return absl::InvalidArgumentError("it is a terminal; pipe a profile in");
    }
    UniqueFd fd(file.path == "-"
                    ? dup(STDIN_FILENO)
                    : ::open(file.path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!fd.valid()) return ErrnoError("cannot open");
    const std::optional<ExportFormat> format = ExportFormatOfPath(file.path);
    open = std::make_unique<OpenInput>(std::move(fd),
                                       format && format->name == "folded");
    return absl::OkStatus();
  }

  // Not a pipe: to read one may block, and uses it up.
  bool CanBeReadAhead() const {
    struct stat found{};
    return file.path != "-" && stat(file.path.c_str(), &found) == 0 &&
           S_ISREG(found.st_mode) && found.st_size <= kLargestFileReadAhead;
  }

  InputFile file;
  std::unique_ptr<OpenInput> open;
  std::unique_ptr<absl::StatusOr<LoadedInput>> read_ahead;
  // As its head has them, if that was read.
  int64_t start = 0;
  int64_t duration = INT64_MAX;
};

// Adds the input files one at a time to a running sum, so that memory follows
// the sum and not the number of files. Other threads read a few files ahead,
// through the const methods; all else happens on the caller's, in file order.
// If times matter, it first reads the head of each file, to leave out those
// outside the period and to find the earliest start.
class InputSummer {
 public:
  InputSummer(const InputOptions& options, WallPeriod period)
      : options_(options), period_(period) {}

  absl::StatusOr<Inputs> Run(std::vector<InputFile> files) {
    std::vector<PendingInput> pending;
    for (InputFile& file : files) {
      PendingInput input{std::move(file)};
      const bool needs_head = period_.is_bounded() || uses_times();
      if (!needs_head || SurveyHead(input)) pending.push_back(std::move(input));
    }
    RETURN_IF_ERROR(ApplyWindow(pending));
    if (options_.merging || pending.size() > 1) {
      merger_.emplace(options_.merging ? MergeThreads::kByName
                                       : MergeThreads::kKeepApart);
    }
    RETURN_IF_ERROR(PrepareAndUseInOrder(
        pending.size(), std::min(options_.threads, kMostThreads),
        [&](size_t i) { ReadAhead(pending[i]); },
        [&](size_t i) { return AddOrSkip(pending[i]); }));
    return Finish();
  }

 private:
  bool has_window() const { return options_.from || options_.to; }
  bool uses_times() const {
    return options_.times != SampleTimes::kNone || has_window();
  }

  // A window by the clock leaves out whole files too, so that a few minutes of
  // an agent's folder are quick to read.
  absl::Status ApplyWindow(std::vector<PendingInput>& pending) {
    ASSIGN_OR_RETURN(
        window_, SampleWindow::Parse(options_.from, options_.to, surveyed_));
    if (!window_.has_clock_time || origin_ == INT64_MAX)
      return absl::OkStatus();
    std::erase_if(pending, [&](const PendingInput& input) {
      const int64_t delay = input.start - origin_;
      return input.start != 0 &&
             (delay >= window_.to || window_.from - delay >= input.duration);
    });
    if (!pending.empty()) return absl::OkStatus();
    return absl::NotFoundError(
        "nothing was recorded in that window; there is " +
        surveyed_.ToString());
  }

  // False if the file lies outside the period. Failures wait until it is read.
  bool SurveyHead(PendingInput& input) {
    if (!input.Open().ok()) return true;
    const int fd = input.open->fd.get();
    const std::optional<int64_t> start = input.open->reader.PeekStart();
    const int64_t duration = PeekRawDuration(fd).value_or(INT64_MAX);
    // There may be thousands, so only what cannot be opened again stays open.
    if (input.file.path != "-" && lseek(fd, 0, SEEK_SET) == 0) input.open = {};
    if (start.value_or(0) == 0) return true;
    if (!period_.Meets(*start, duration)) return false;
    origin_ = std::min(origin_, *start);
    input.start = *start;
    input.duration = duration;
    // One that is still being written does not say how long it is.
    surveyed_.Add(*start,
                  duration == INT64_MAX ? 1 : std::max<int64_t>(1, duration),
                  true);
    return true;
  }

  int64_t DelayOf(const ProfileInfo& info) const {
    return std::max<int64_t>(0, info.start_unix_ns - origin_);
  }

  // Puts a sample on the sum's clock. False if it lies outside the window.
  bool Place(const ProfileInfo& info, Sample& sample) const {
    return !__builtin_add_overflow(sample.time_ns, DelayOf(info),
                                   &sample.time_ns) &&
           (!window_.is_bounded() || window_.Fit(sample));
  }

  absl::StatusOr<LoadedInput> Load(PendingInput& input) const {
    RETURN_IF_ERROR(input.Open());
    bool lacks_times = false;
    Profile coarse;  // Only its samples are used.
    TimeCoarsener coarsener;
    const auto hook = [&](const ProfileInfo& info, Sample& sample) {
      if (sample.time_ns == kNoTime) {
        lacks_times = true;
      } else if (uses_times() && !Place(info, sample)) {
        return false;
      }
      if (options_.times == SampleTimes::kNone) sample = sample.WithoutTime();
      if (options_.times != SampleTimes::kCoarse) return true;
      coarse.AddSample(sample);
      coarsener.Apply(coarse);
      return false;
    };
    ASSIGN_OR_RETURN(ProfileFile file,
                     std::exchange(input.open, {})->reader.Read(hook));
    if (!coarse.samples.empty())
      file.profile.samples = std::move(coarse.samples);
    return LoadedInput{std::move(file), lacks_times};
  }

  void ReadAhead(PendingInput& input) const {
    if (!input.CanBeReadAhead()) return;
    input.read_ahead =
        std::make_unique<absl::StatusOr<LoadedInput>>(Load(input));
  }

  absl::Status AddOrSkip(PendingInput& input) {
    absl::Status status = WithContext(Add(input), input.file.name());
    // The agent removes its oldest profiles while we read.
    if (status.ok() || (absl::IsNotFound(status) && input.file.from_folder)) {
      return absl::OkStatus();
    }
    if (!options_.skip_bad) return status;
    options_.messages.warn(absl::StrCat("skipped ", status.message()));
    ++sum_.skipped;
    return absl::OkStatus();
  }

  void NameFrames(Profile& profile) {
    if (options_.leave_unnamed) return;
    if (!symbolizer_) {
      symbolizer_.emplace(
          SymbolizerOptions{options_.debug_dirs, options_.messages});
    }
    symbolizer_->Symbolize(profile);
    profile.info.set_awaits_names(false);
  }

  void Cover(const ProfileInfo& info, bool has_end) {
    const int64_t delay = DelayOf(info);
    const int64_t end = delay + std::min(info.duration_ns, INT64_MAX - delay);
    span_ = std::max(span_, end);
    const int64_t skipped = std::max<int64_t>(0, window_.from - delay);
    const int64_t start = info.start_unix_ns;
    sum_.coverage.Add(
        start <= 0 ? 0 : start + std::min(skipped, INT64_MAX - start),
        std::min(end, window_.to) - delay - skipped, has_end);
  }

  absl::Status Add(PendingInput& input) {
    const auto read_ahead = std::move(input.read_ahead);
    ASSIGN_OR_RETURN(LoadedInput loaded,
                     read_ahead ? std::move(*read_ahead) : Load(input));
    ProfileFile& file = loaded.file;
    const ProfileInfo& info = file.profile.info;
    if (period_.is_bounded() && info.start_unix_ns == 0) {
      options_.messages.warn(
          input.file.name() +
          " does not say when it was recorded, and is left out");
      return absl::OkStatus();
    }
    if (!period_.Meets(info.start_unix_ns, info.duration_ns)) {
      return absl::OkStatus();
    }
    if ((window_.is_bounded() || window_.has_clock_time) &&
        (loaded.lacks_times || file.format == InputFormat::kPprof ||
         file.format == InputFormat::kFolded)) {
      return absl::FailedPreconditionError(
          "--from and --to need sample times, which merged profiles, pprof "
          "files and folded stacks do not have");
    }
    if (options_.merging && file.ending == RawEnding::kTorn) {
      return absl::DataLossError(absl::StrCat(
          file.how_cut, "; 'cairn symbolize -o OUT FILE' saves what is there"));
    }
    if (file.ending != RawEnding::kFinished) {
      options_.messages.warn(absl::StrCat(input.file.name(), ": ", file.how_cut,
                                          "; reading what was saved"));
      if (info.traced_allocations()) {
        options_.messages.warn(
            "--metric live lacks the blocks of the processes that were still "
            "running");
      }
      NameFrames(file.profile);
    } else if (info.awaits_names()) {
      unsymbolized_ = input.file.name();
    }
    for (const std::string& text : file.warnings) {
      options_.messages.warn(absl::StrCat(input.file.name(), ": ", text));
    }
    for (const std::string& text : file.notes) {
      options_.messages.note(
          absl::StrCat("note: ", input.file.name(), ": ", text));
    }
    if (const absl::string_view counts = info.Get(Property::kCounts);
        !counts.empty() && sum_.files == 0) {
      options_.messages.note(
          absl::StrCat("note: the samples of this profile stand for ", counts));
    }
    Cover(info, file.format != InputFormat::kRaw || !loaded.lacks_times);
    if (merger_) {
      RETURN_IF_ERROR(merger_->Add(std::move(file.profile)));
      if (options_.times == SampleTimes::kCoarse) merger_->CoarsenTimes();
    } else {
      sum_.profile = std::move(file.profile);
    }
    ++sum_.files;
    sum_.format = file.format;
    sum_.raw_version = file.raw_version;
    sum_.cut_short |= file.ending != RawEnding::kFinished;
    return absl::OkStatus();
  }

  absl::StatusOr<Inputs> Finish() {
    if (sum_.files == 0) {
      return absl::NotFoundError(sum_.skipped == 0 && period_.is_bounded()
                                     ? "no profile was recorded " +
                                           period_.ToString()
                                     : "none of the inputs could be read");
    }
    if (merger_) sum_.profile = std::move(*merger_).Finish();
    if (!merger_) JoinCopiesOfBuilds(sum_.profile);
    ProfileInfo& info = sum_.profile.info;
    if (origin_ != INT64_MAX && uses_times()) {
      info.start_unix_ns = origin_;
      info.duration_ns = span_;
    }
    window_.Fit(info);
    if (!options_.debug_dirs.empty()) {
      NameFrames(sum_.profile);
    } else if (!unsymbolized_.empty() && !options_.leave_unnamed) {
      options_.messages.note(
          absl::StrCat("note: ", unsymbolized_,
                       " was recorded with --no-symbolize; 'cairn "
                       "symbolize -o OUT FILE' names its frames"));
    }
    return std::move(sum_);
  }

  const InputOptions& options_;
  WallPeriod period_;
  SampleWindow window_;
  Coverage surveyed_;  // By the heads of the files.
  // The earliest start of a raw profile, and from there to the latest end.
  int64_t origin_ = INT64_MAX;
  int64_t span_ = 0;
  std::string unsymbolized_;  // One such input.
  std::optional<Merger> merger_;
  std::optional<Symbolizer> symbolizer_;
  Inputs sum_;
};

}  // namespace

absl::Status CheckDebugDirs(const std::vector<std::string>& dirs) {
  for (const std::string& dir : dirs) {
    if (access(dir.c_str(), R_OK) != 0) return ErrnoError("--debug-dir " + dir);
  }
  return absl::OkStatus();
}

absl::StatusOr<Inputs> ReadInputs(const std::vector<std::string>& arguments,
                                  const InputOptions& options) {
  ASSIGN_OR_RETURN(const WallPeriod period,
                   WallPeriod::Parse(options.since, options.until));
  RETURN_IF_ERROR(CheckDebugDirs(options.debug_dirs));
  ASSIGN_OR_RETURN(std::vector<InputFile> files, ListInputFiles(arguments));
  return InputSummer(options, period).Run(std::move(files));
}

}  // namespace cairn
