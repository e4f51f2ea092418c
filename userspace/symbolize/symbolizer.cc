#include "userspace/symbolize/symbolizer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "userspace/symbolize/file_namer.h"
#include "userspace/symbolize/jit/jit_times.h"
#include "userspace/symbolize/module_cache.h"
#include "userspace/symbolize/native/function_starts.h"
#include "userspace/symbolize/native/kernel_symbols.h"

namespace cairn {
namespace {

// How long the readers of a module that is no longer sampled stay open.
constexpr int64_t kIdleNs = 600 * kNanosPerSecond;
constexpr int64_t kIdleWhenShortNs = 60 * kNanosPerSecond;

bool HasUnnamedFrames(const NamingJob& job) {
  return std::ranges::any_of(job.frames, [&](FrameId frame) {
    return job.profile.frames[frame].names.lines.empty();
  });
}

// By module, the frames that could gain something, in address order.
std::vector<std::vector<FrameId>> FramesToName(const Profile& profile) {
  std::vector<std::vector<FrameId>> frames(profile.modules.size());
  for (uint32_t i = 0; i < profile.frames.size(); ++i) {
    const Frame& frame = profile.frames[FrameId(i)];
    const bool is_jit = profile.modules[frame.module].kind == ModuleKind::kJit;
    if (frame.variant == StringId() &&
        (is_jit ? frame.names.lines.empty() : LacksSource(frame.names))) {
      frames[frame.module.value()].emplace_back(i);
    }
  }
  for (std::vector<FrameId>& own : frames) {
    std::ranges::sort(own, {}, [&](FrameId frame) {
      return profile.frames[frame].lookup_offset();
    });
  }
  return frames;
}

}  // namespace

// What a Symbolizer keeps from call to call: the cache of
// modules and the kernel's symbols. It names one module at a time, from the
// source that suits its kind.
class Symbolizer::State {
 public:
  using Job = NamingJob;

  explicit State(SymbolizerOptions options)
      : options_(std::move(options)),
        cache_(options_.cache_descriptors),
        files_(options_, cache_) {}

  void Name(const Job& job) {
    const ModuleKind kind = job.module.kind;
    const bool may_have_files = !job.module.build_id.empty() &&
                                kind != ModuleKind::kUnknown &&
                                kind != ModuleKind::kNamesOnly;
    Problem problem = job.module.why_no_names;
    if (kind == ModuleKind::kJit) {
      NameJitCode(job);
      problem = Problem::kJitUnreported;
    } else if (kind == ModuleKind::kBpf) {
      NameBpfFunction(job);
    } else if (may_have_files && options_.postpone_files) {
      FindFunctionsIfStripped(job);
      problem = Problem::kPostponed;
    } else if (may_have_files) {
      Problem found =
          files_.Name(job, limit_ ? RoomForModules() : FileNamer::kNoLimit);
      if (job.module.in_kernel() && !NameFromKallsyms(job)) {
        found = Problem::kNotFound;
      }
      // Where the profile was recorded, there may have been more to see.
      const bool knew_more = found == Problem::kNotFound &&
                             problem != Problem::kNone &&
                             problem != Problem::kPostponed;
      if (!knew_more) problem = found;
    }
    job.module.why_no_names = HasUnnamedFrames(job) ? problem : Problem::kNone;
    cache_.Trim(RoomForModules());
  }

  void EndCall() {
    // kallsyms is slow to read and serves several modules, so it goes last.
    if (kernel_.resident_bytes() > room()) kernel_.Forget();
    cache_.CloseIdle(resident_bytes() > room() / 2 ? kIdleWhenShortNs
                                                   : kIdleNs);
  }

  void LimitMemory(uint64_t bytes) {
    limit_ = bytes;
    cache_.Trim(RoomForModules());
  }
  uint64_t resident_bytes() const {
    return cache_.resident_bytes() + kernel_.resident_bytes();
  }
  ReusedJitAddresses& reused() { return reused_; }

 private:
  uint64_t room() const { return limit_.value_or(options_.cache_bytes); }
  uint64_t RoomForModules() const {
    return room() - std::min(room(), kernel_.resident_bytes());
  }

  // A stripped binary may never get names, and its unwind tables are only here.
  static void FindFunctionsIfStripped(const Job& job) {
    if (job.module.kind != ModuleKind::kFile || !job.origin.file) return;
    const auto file = ElfFile::Open(job.origin.file);
    if (!file.ok() || (*file)->FindSection(".symtab") != nullptr ||
        (*file)->Identify() != job.module.build_id) {
      return;
    }
    FunctionStarts starts(job.origin.file);
    for (const FrameId frame : job.frames) {
      if (const std::optional<ElfAddress> address =
              ToElfAddress((*file)->segments(), job.OffsetOf(frame))) {
        Improve(job.profile, frame, starts.Unnamed(*address));
      }
    }
  }

  // False if the running kernel is not the module's.
  bool NameFromKallsyms(const Job& job) {
    const KernelSymbols::Table* table = nullptr;
    bool is_running = true;
    bool improved = false;
    for (const FrameId frame : job.frames) {
      if (!job.profile.frames[frame].names.lines.empty()) continue;
      if (const auto names = kernel_.Ask(job.module, job.OffsetOf(frame))) {
        improved |= Improve(job.profile, frame, *names);
        continue;
      }
      if (table == nullptr) table = kernel_.TableOf(job.module);
      is_running = table != nullptr;
      if (!is_running) break;
      improved |= Improve(job.profile, frame, table->Name(job.OffsetOf(frame)));
    }
    if (improved) Credit(job.module, {"kallsyms"});
    return is_running;
  }

  static void NameBpfFunction(const Job& job) {
    for (const FrameId frame : job.frames) {
      Improve(job.profile, frame, CodeNames::Plain(job.module.path));
    }
    Credit(job.module, {"BPF program info"});
  }

  void NameJitCode(const Job& job) {
    if (job.origin.jit.is_out_of_reach()) return;
    CachedModule& cached = cache_.Use(job.module);
    if (!cached.jit) cached.jit = std::make_unique<JitCode>();
    std::vector<uint64_t> addresses;
    addresses.reserve(job.frames.size());
    for (const FrameId frame : job.frames) {
      addresses.push_back(job.OffsetOf(frame).value());
    }
    const int64_t from_ns =
        UnixToMonotonicNanos(job.profile.info.start_unix_ns);
    std::vector<JitHistory> histories =
        cached.jit->Find(job.origin.jit, addresses, from_ns,
                         WarnOnce(options_.messages.warn, cached, ""));
    NameSources sources;
    for (size_t i = 0; i < histories.size(); ++i) {
      const std::vector<std::string> names =
          histories[i].NamesBetween(from_ns, INT64_MAX);
      if (std::string name = JoinAlternatives(names); !name.empty()) {
        Improve(job.profile, job.frames[i], CodeNames::Plain(std::move(name)));
        sources.insert(histories[i].source);
      }
      if (names.size() > 1) {
        reused_.Add(job.module, FileOffset(addresses[i]),
                    std::move(histories[i]));
      }
    }
    Credit(job.module, sources);
  }

  SymbolizerOptions options_;
  std::optional<uint64_t> limit_;
  ModuleCache cache_;
  FileNamer files_;
  KernelSymbols kernel_;
  ReusedJitAddresses reused_;
};

Symbolizer::Symbolizer(SymbolizerOptions options)
    : state_(std::make_unique<State>(std::move(options))) {}
Symbolizer::Symbolizer(Symbolizer&&) noexcept = default;
Symbolizer::~Symbolizer() = default;

void Symbolizer::Symbolize(Profile& profile, const ModuleOrigins& origins) {
  state_->reused().Clear();
  const std::vector<std::vector<FrameId>> frames = FramesToName(profile);
  const ModuleOrigin no_origin;
  // The kernel is last, so that kallsyms is not held while DWARF is read.
  for (const bool in_kernel : {false, true}) {
    for (uint32_t i = 0; i < frames.size(); ++i) {
      Module& module = profile.modules.Mutable(ModuleId(i));
      if (frames[i].empty() || module.in_kernel() != in_kernel) continue;
      state_->Name({profile, module,
                    i < origins.size() ? origins[i] : no_origin, frames[i]});
    }
  }
  state_->EndCall();
}

void Symbolizer::LimitMemory(uint64_t bytes) { state_->LimitMemory(bytes); }

uint64_t Symbolizer::resident_bytes() const { return state_->resident_bytes(); }

bool Symbolizer::NeedsSampleTimes() const { return !state_->reused().empty(); }

Profile Symbolizer::NameByTime(const Profile& with_times,
                               int64_t start_monotonic_ns) const {
  return state_->reused().SplitByTime(with_times, start_monotonic_ns);
}

}  // namespace cairn
