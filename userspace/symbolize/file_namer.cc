#include "userspace/symbolize/file_namer.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/clock.h"
#include "userspace/elf/debug_links.h"

namespace cairn {
namespace {

constexpr char kDwarfGivenUp[] = "no DWARF for lack of memory";

// A part that was missing, such as a .dwo file, may have come since. Only
// reading all of it again can tell, so that is done this much more seldom.
constexpr int kSearchesPerRereading = 20;

void Count(Profile& profile, Counter counter, size_t frames) {
  if (frames > 0) profile.info.counters[KeyOf(counter)] += frames;
}

void StartAfresh(CachedModule& cached) {
  cached.namer.reset();
  cached.answers = {};
  cached.too_little_for_dwarf.reset();
  cached.problem = Problem::kNone;
}

}  // namespace

WarningSink WarnOnce(const WarningSink& warn, CachedModule& cached,
                     std::string prefix) {
  return [&warn, &cached, prefix = std::move(prefix)](const std::string& text) {
    if (!std::exchange(cached.has_warned, true)) warn(prefix + text);
  };
}

FileNamer::FileNamer(const SymbolizerOptions& options, ModuleCache& cache)
    : options_(options),
      cache_(cache),
      finder_(options.debug_dirs, options.messages.warn,
              options.messages.note) {}

Problem FileNamer::Name(const NamingJob& job, uint64_t most_bytes) {
  CachedModule& cached = cache_.Use(job.module);
  DropWhatIsOutdated(job, cached);
  Answers& answers = cached.answers;
  // Each try may take seconds, so the next one waits for much more room.
  if (cached.too_little_for_dwarf &&
      RoomForDwarf(cached, most_bytes) / 2 >
          *cached.too_little_for_dwarf + (1 << 20)) {
    cached.too_little_for_dwarf.reset();
    answers.without_lines = {};
    // It has told folded functions from aliases without DWARF.
    cached.namer.reset();
  }

  std::vector<FrameId> frames = job.frames;
  bool improved = answers.whole.TakeKnown(job.profile, frames);
  size_t without_lines = frames.size();
  improved |= answers.without_lines.TakeKnown(job.profile, frames);
  without_lines -= frames.size();

  if (!frames.empty() && !cached.namer) Open(job, cached, most_bytes);
  if (!frames.empty() && cached.namer) {
    BinaryNamer& namer = *cached.namer;
    const uint64_t room =
        cached.too_little_for_dwarf ? 0 : RoomForDwarf(cached, most_bytes);
    namer.LimitDwarf(room);
    std::vector<FileOffset> offsets;
    offsets.reserve(frames.size());
    for (const FrameId frame : frames) offsets.push_back(job.OffsetOf(frame));
    namer.Name(offsets, [&](size_t i, const CodeNames& names) {
      improved |= Improve(job.profile, frames[i], names);
      if (namer.has_given_up_dwarf()) ++without_lines;
      if (options_.cache_bytes == 0) return;
      (namer.has_given_up_dwarf() ? answers.without_lines : answers.whole)
          .Add(offsets[i], names);
    });
    if (namer.has_given_up_dwarf() && !cached.too_little_for_dwarf) {
      cached.too_little_for_dwarf = room;
    }
    answers.sources.insert(namer.sources().begin(), namer.sources().end());
  } else if (cached.problem == Problem::kMemoryLimit &&
             !job.module.in_kernel()) {
    // kallsyms names the kernel all the same.
    Count(job.profile, Counter::kMemoryLimitNames, frames.size());
  }

  if (job.module.segments.empty()) job.module.segments = cached.segments;
  if (improved) job.module.fingerprint.Learn(cached.fingerprint);
  if (improved) Credit(job.module, answers.sources);
  if (without_lines > 0) {
    // Go has lines in a table of its own.
    without_lines = std::min<size_t>(
        without_lines, std::ranges::count_if(job.frames, [&](FrameId frame) {
          const SourceLines& lines = job.profile.frames[frame].names.lines;
          return lines.empty() || lines[0].line == 0;
        }));
  }
  if (without_lines > 0) Credit(job.module, {kDwarfGivenUp});
  Count(job.profile, Counter::kMemoryLimitLines, without_lines);
  return cached.problem;
}

void FileNamer::DropWhatIsOutdated(const NamingJob& job, CachedModule& cached) {
  // The answers so far are still that build's.
  if (cached.namer && cached.namer->files_have_changed()) cached.namer.reset();
  if (cached.stamps == FileStamps()) return;
  const int64_t age_ns = MonotonicNanos() - cached.searched_ns;
  if (cached.problem == Problem::kBadDebugInfo) {
    if (age_ns >= kSearchesPerRereading * options_.search_again_ns) {
      StartAfresh(cached);
    }
  } else if (!cached.has_dwarf && age_ns >= options_.search_again_ns) {
    Search(job, cached);
  }
}

// Starts afresh if it finds a debug file that the answers are not from.
ModuleFiles FileNamer::Search(const NamingJob& job, CachedModule& cached) {
  cached.searched_ns = MonotonicNanos();
  if (cached.searched_ns - refreshed_ns_ >= options_.search_again_ns) {
    refreshed_ns_ = cached.searched_ns;
    finder_.NoticeNewFiles();
  }
  ModuleFiles files = finder_.Find(job.module, job.origin);
  const FileStamps stamps = StampsOf(files);
  const bool is_separate = files.debug && files.debug.elf != files.binary.elf;
  const bool has_dwarf = files.debug && HasDwarf(*files.debug.elf);
  // Each container may have its own copy of a binary, and none is better.
  if ((has_dwarf && !cached.has_dwarf) ||
      (is_separate && (stamps.debug != cached.stamps.debug ||
                       stamps.alternate != cached.stamps.alternate))) {
    StartAfresh(cached);
    cached.stamps = stamps;
    cached.has_dwarf = has_dwarf;
  }
  return files;
}

// Leaves no namer if the module has no files, or their symbols do not fit.
void FileNamer::Open(const NamingJob& job, CachedModule& cached,
                     uint64_t most_bytes) {
  ModuleFiles files = Search(job, cached);
  const WarningSink warn =
      WarnOnce(options_.messages.warn, cached, job.module.path + ": ");
  if (!files.rejection.empty() && job.module.name_source.empty()) {
    warn(absl::StrCat(files.rejection, "; --debug-dir can supply build ID ",
                      job.module.build_id.ToString()));
  }
  cached.problem = files.problem;
  if (!files.binary && !files.debug) return;
  const uint64_t needed = BinaryNamer::BytesForSymbols(files);
  if (needed > most_bytes - most_bytes / 8 ||
      !cache_.ShrinkTo(most_bytes - needed)) {
    cached.problem = Problem::kMemoryLimit;
    return;
  }
  if (files.binary && !job.module.in_kernel()) {
    cached.segments = files.binary.elf->segments();
  }
  cached.fingerprint = files.fingerprint;
  cached.stamps = StampsOf(files);
  cached.has_dwarf = files.debug && HasDwarf(*files.debug.elf);
  cached.namer =
      std::make_unique<BinaryNamer>(job.module, std::move(files), finder_,
                                    [&cached, warn](const std::string& damage) {
                                      cached.problem = Problem::kBadDebugInfo;
                                      warn(damage);
                                    });
  if (options_.is_continuous) cached.namer->ExpectManyCalls();
}

// No other module's readers are closed for it. Two large ones would otherwise
// take turns, and each be read from its start for every profile.
uint64_t FileNamer::RoomForDwarf(CachedModule& cached,
                                 uint64_t most_bytes) const {
  cache_.Recount(cached);
  const uint64_t taken = cache_.resident_bytes() -
                         (cached.namer ? cached.namer->dwarf_bytes() : 0);
  return most_bytes - std::min(most_bytes, taken);
}

}  // namespace cairn
