#include "userspace/recorder/pipeline.h"

#include <utility>

#include "userspace/base/status_macros.h"

namespace cairn {

Pipeline::Pipeline(SampleSource& source, Host host, PipelineOptions options)
    : source_(source),
      clock_(host.clock),
      options_(std::move(options)),
      kernel_(KernelLayout::Read(host.proc.root(), host.clock)),
      binaries_(options_.descriptor_budget, host),
      debug_files_(DebugFinder::WithoutNetwork(options_.debug_dirs)),
      processes_(
          binaries_,
          {.drain = std::bind_front(&SampleSource::DrainTaskEvents, &source),
           .is_target = std::bind_front(&SampleSource::MayBeTarget, &source),
           .on_replace = std::bind_front(&Unwinder::Revise, &unwinder_),
           .on_gone = std::bind_front(&Pipeline::Forget, this)}),
      runtimes_(source.runtime_tables() == nullptr
                    ? nullptr
                    : std::make_unique<RuntimeStacks>(
                          processes_, binaries_, *source.runtime_tables(),
                          options_.warn, source.max_depth(),
                          source.walks_interpreters())),
      unwinder_(
          processes_, binaries_, source.walker_tables(), runtimes_.get(),
          [this](const Binary& binary) {
            return debug_files_.Find(binary.Identified(), binary.origin)
                .debug.elf;
          },
          source.max_depth()) {
  const auto store = [this](const Sample& sample) { Store(sample, {}); };
  if (!source.Describe().Get(Property::kWakers).empty()) wakers_.emplace(store);
  if (BlockTable* table = source.block_table())
    live_blocks_.emplace(*table, host.proc, store);
}

absl::Status Pipeline::Start() {
  if (!kernel_.addresses_visible()) {
    options_.warn(
        "/proc/kallsyms hides its addresses, so kernel frames get no names; "
        "see 'cairn doctor'");
  }
  const std::vector<Process*> present =
      processes_.Adopt(source_.PresentPids(), options_.most_mappings_at_start);
  // To open the files of a whole host would delay the start.
  constexpr size_t kMostExpected = 16;
  if (runtimes_ && present.size() <= kMostExpected) {
    for (Process* process : present) runtimes_->Expect(*process);
  }
  RETURN_IF_ERROR(source_.Prepare([this] { Drain(); }));
  BeginProfile(clock_.Now());
  return source_.Start(aggregator_->start_ns());
}

void Pipeline::BeginProfile(int64_t start_ns) {
  aggregator_.emplace(processes_, kernel_, start_ns, options_.labeler);
  ProfileInfo& info = aggregator_->profile().info = source_.Describe();
  info.start_unix_ns = clock_.UnixOffset() + start_ns;
}

void Pipeline::Pump(int64_t timeout_ns) {
  source_.Poll(timeout_ns, [this] { Drain(); });
  const int64_t now = clock_.Now();
  if (now - last_sweep_ns_ < kNanosPerSecond) return;
  last_sweep_ns_ = now;
  decoder_.DropOrphans();
  processes_.Reap();
  binaries_.Sweep();
  unwinder_.Sweep();
  if (runtimes_) runtimes_->Sweep();
  if (wakers_) wakers_->Sweep();
  if (live_blocks_) WarnOf(live_blocks_->Sweep());
}

void Pipeline::WarnOf(const absl::Status& status) const {
  if (!status.ok()) options_.warn(std::string(status.message()));
}

void Pipeline::Forget(uint32_t pid) {
  unwinder_.Forget(pid);
  if (runtimes_) runtimes_->Forget(pid);
}

void Pipeline::Drain() {
  const int64_t began_ns = clock_.Now();
  const bool emptied = source_.DrainRecords([&](absl::string_view record) {
    if (const std::optional<Definition> definition = DecodeDefinition(record)) {
      if (runtimes_) runtimes_->Define(*definition);
    } else if (const std::optional<SampleEvent> event =
                   decoder_.Decode(record)) {
      Handle(*event);
    }
  });
  // A sample still being walked is of a task that can cause no event meanwhile.
  if (emptied) processes_.AdvanceTo(began_ns);
}

void Pipeline::Handle(SampleEvent event) {
  processes_.Prefetch(event.task.pid);
  if (aggregator_) aggregator_->Prefetch(event.task);
  if (event.stack_copy != nullptr) account_.Count(Counter::kStackCopies);
  const std::optional<Unwinder::Result> user = unwinder_.Unwind(event);
  if (!user) return;
  if (runtimes_ && user->process != nullptr) {
    const UserStack& stack = user->stack;
    const RuntimeStacks::Result named = runtimes_->Resolve(
        *user->process, event.task, stack.runtime,
        {stack.frames, stack.stop_reason == CAIRN_STOP_COMPLETE,
         stack.stop_reason == CAIRN_STOP_DEPTH_LIMIT, &user->process->memory});
    event.runtime_frames = named.frames;
    if (named.outcome) account_.Count(*named.outcome);
  }
  const Sample sample = aggregator_->Intern(event, user->process, user->stack);
  if (event.woke) {
    if (wakers_) wakers_->AddWaker(sample, *event.woke);
    return;
  }
  account_.CountStored();
  if (event.wait && wakers_) {
    wakers_->AddWait(sample, event.task.tid, *event.wait);
  } else if (event.allocation && live_blocks_) {
    live_blocks_->Add(sample, *event.allocation);
  } else {
    Store(sample, event);
  }
}

void Pipeline::Store(const Sample& sample, const SampleEvent& event) {
  aggregator_->Count(sample);
  if (options_.on_sample) options_.on_sample(sample, event);
}

void Pipeline::Stop() {
  stopped_ns_ = source_.Stop([this] { Drain(); });
  if (wakers_) wakers_->Finish();
  if (live_blocks_) WarnOf(live_blocks_->Finish());
}

// While sampling goes on, the source's count includes any sample that came just
// after the drain. Another try mostly finds a quiet moment. If none does, those
// samples are in this profile's count and in the next one's tables.
void Pipeline::DrainAndCount() {
  constexpr int kMostTries = 8;
  for (int i = 0; i < kMostTries; ++i) {
    Drain();
    account_.Update(source_.Count(), decoder_.malformed(), processes_.losses());
    if (account_.IsSettled()) return;
  }
}

Profile& Pipeline::profile() {
  DrainAndCount();
  aggregator_->Settle();
  ProfileInfo& info = aggregator_->profile().info;
  info.duration_ns =
      stopped_ns_.value_or(clock_.Now()) - aggregator_->start_ns();
  account_.WriteTo(info);
  return aggregator_->profile();
}

Recording Pipeline::Peek() {
  const Profile& so_far = profile();
  return {so_far, Origins(), aggregator_->start_ns()};
}

Recording Pipeline::Cut() {
  Profile& whole = profile();
  const int64_t start_ns = aggregator_->start_ns();
  ModuleOrigins origins = Origins();
  Recording recording{std::move(whole), std::move(origins), start_ns};
  account_.BeginProfile();
  BeginProfile(start_ns + recording.profile.info.duration_ns);
  return recording;
}

}  // namespace cairn
