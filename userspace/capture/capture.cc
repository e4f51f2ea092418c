#include "userspace/capture/capture.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "signature_mask.h"
#include "userspace/base/clock.h"
#include "userspace/base/namespaces.h"
#include "userspace/base/proc_status.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/kernel_features.h"
#include "userspace/capture/kernel_version.h"
#include "userspace/capture/readiness.h"

namespace cairn {
namespace {

constexpr int64_t kTargetCheckIntervalNs = 250 * kNanosPerMilli;

// A cover counts for nothing here, as it may end at any time.
CpuSet SampledCpus(const CaptureOptions& options, const CpuSet& online) {
  CpuSet sampled = online;
  std::erase_if(sampled, [&](int cpu) {
    return options.cpus && !options.cpus->contains(cpu);
  });
  return sampled.empty() ? online : sampled;
}

absl::Status CheckKernelSupports(const CaptureOptions& options) {
  RETURN_IF_ERROR(CheckKernelCannotHang(UpstreamKernelVersion()));
  if (options.wait_threshold_ns) {
    RETURN_IF_ERROR(WithContext(ProbeOffCpu(), "cannot record --off-cpu"));
  }
  if (options.alloc_interval) {
    RETURN_IF_ERROR(WithContext(ProbeTracing(), "cannot record --alloc"));
  }
  return options.calls ? WithContext(ProbeTracing(), "cannot trace calls")
                       : absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Capture>> Capture::Open(CaptureOptions options) {
  RETURN_IF_ERROR(CheckProcIsOurs());
  RETURN_IF_ERROR(CheckKernelSupports(options));
  std::unique_ptr<Capture> capture(new Capture(std::move(options)));
  capture->cpus_checked_ns_ = MonotonicNanos();
  ASSIGN_OR_RETURN(const CpuSet online, OnlineCpus());
  RETURN_IF_ERROR(capture->OpenPrograms(online));
  RETURN_IF_ERROR(capture->OpenCpus(online));
  RETURN_IF_ERROR(capture->OpenUprobes());
  if (const CaptureOptions& chosen = capture->options_;
      chosen.samples_tracepoint()) {
    ASSIGN_OR_RETURN(capture->tracepoint_,
                     OpenSamplingEvent(*chosen.sampling, *online.begin(),
                                       capture->programs_->sample_program()));
  }
  return capture;
}

absl::Status Capture::LoadPrograms(const cairn_settings& settings,
                                   const BufferPlan& plan) {
  const absl::Status room_for_maps = MakeRoomForMaps();
  ProgramChoice choice = {.sample = options_.samples_each_cpu(),
                          .tracepoint = options_.samples_tracepoint(),
                          .waits = options_.wait_threshold_ns.has_value(),
                          .timer_cover = covered_.has_value(),
                          .calls = options_.calls ? &*options_.calls : nullptr,
                          .heap = options_.alloc_interval.has_value(),
                          .has_target_probes = target_probes_ != nullptr};
  const bool would_basic_do = !choice.waits && !choice.has_uprobes();
  choice.is_basic = would_basic_do && !ProbeFullPrograms().ok();
  auto loaded = BpfPrograms::Load(settings, choice, plan.mapping_pool_size);
  // A kernel with every helper may still have a verifier that is too weak.
  if (!loaded.ok() && !choice.is_basic && would_basic_do) {
    choice.is_basic = true;
    if (auto basic =
            BpfPrograms::Load(settings, choice, plan.mapping_pool_size);
        basic.ok()) {
      options_.warn(absl::StrCat(loaded.status().message(),
                                 "; going on with the basic ones"));
      loaded = std::move(basic);
    }
  }
  if (absl::IsPermissionDenied(loaded.status()) && !room_for_maps.ok()) {
    return ExplainFailure(room_for_maps);
  }
  if (!loaded.ok()) return ExplainFailure(loaded.status());
  programs_ = *std::move(loaded);
  is_basic_ = choice.is_basic;
  return absl::OkStatus();
}

absl::Status Capture::OpenPrograms(const CpuSet& online) {
  poller_.Reset(epoll_create1(EPOLL_CLOEXEC));
  if (!poller_.valid()) return ErrnoError("epoll_create");
  const Target& target = options_.target;
  const BufferPlan plan = PlanBuffers(options_, SampledCpus(options_, online));
  cairn_settings settings = {.ring_size = plan.ring_size,
                             .signature_mask = arch::SignatureMask(),
                             .max_depth = options_.max_depth,
                             .pid_namespace = PrivateNamespace(kPidNamespace),
                             .use_unwind_rules = options_.use_unwind_rules,
                             .report_cgroups = options_.report_cgroups,
                             .own_pid = static_cast<uint32_t>(getpid()),
                             .walk_runtimes = options_.walk_runtimes,
                             .has_task_pt_regs = HasTaskPtRegs(),
                             .has_many_rings = plan.rings.size() > 1,
                             .batches_rules = options_.batches_rules,
                             .finds_wakers = options_.wakers.has_value()};
  RETURN_IF_ERROR(SetTargetFilter(target, settings));
  covered_ = TimerCover::Choose(options_, online);
  RETURN_IF_ERROR(OpenTargetProbes());
  RETURN_IF_ERROR(LoadPrograms(settings, plan));
  for (const uint32_t pid : target.pids) programs_->Follow(pid);
  // From here on the fork hook finds new descendants, so one pass is enough.
  if (target.with_children) {
    for (const uint32_t pid : DescendantsOf(target.pids)) {
      programs_->Follow(pid);
    }
  }
  if (settings.only_cgroup)
    RETURN_IF_ERROR(programs_->SetCgroup(target.cgroup));
  RETURN_IF_ERROR(OpenRings(plan));
  if (options_.wait_threshold_ns) {
    ASSIGN_OR_RETURN(waits_, WaitWatcher::Attach(programs_->object(),
                                                 *options_.wait_threshold_ns,
                                                 options_.wakers));
  }
  return absl::OkStatus();
}

// A trace of targets that are chosen by name or cgroup must see their very
// first calls, and so traps every process.
absl::Status Capture::OpenTargetProbes() {
  if (!options_.alloc_interval &&
      (!options_.calls || options_.target.pids.empty())) {
    return absl::OkStatus();
  }
  auto probes = TargetProbes::Open(options_.warn);
  if (probes.ok()) {
    target_probes_ = *std::move(probes);
  } else if (options_.alloc_interval) {
    return WithContext(probes.status(), "cannot record --alloc");
  } else {
    options_.warn(absl::StrCat(
        "other processes that call the function will be slowed too: ",
        probes.status().message()));
  }
  return absl::OkStatus();
}

// Task events are flowing by now, and tell of any child that comes meanwhile.
absl::Status Capture::OpenUprobes() {
  if (target_probes_) CoverPresentTargets();
  if (options_.calls) {
    ASSIGN_OR_RETURN(calls_,
                     CallProbes::Attach(programs_->object(), *options_.calls,
                                        target_probes_.get()));
  }
  if (options_.alloc_interval) {
    ASSIGN_OR_RETURN(heap_,
                     HeapProbes::Open(programs_->object(), *target_probes_));
    WakeOn(heap_->holds_fd());
  }
  return absl::OkStatus();
}

void Capture::CoverPresentTargets() {
  targets_checked_ns_ = MonotonicNanos();
  const Target& target = options_.target;
  // Only BPF knows all the descendants of followed processes.
  for (const uint32_t pid :
       target.pids.empty() ? PresentPids() : NumberedEntries("/proc")) {
    if (!MayBeTarget(pid) || std::cmp_equal(pid, getpid()) ||
        target_probes_->Covers(pid))
      continue;
    target_probes_->Cover(pid);
    // Until its exec, the launched command maps only our own files.
    if (pid != target.launched_pid) changed_pids_[pid].is_new = true;
  }
}

absl::Status Capture::OpenRings(const BufferPlan& plan) {
  ASSIGN_OR_RETURN(other_rings_,
                   programs_->AddRings(absl::MakeSpan(plan.rings).subspan(1)));
  for (size_t i = 0; i < plan.rings.size(); ++i) {
    const int fd = i == 0 ? programs_->ring_fd() : other_rings_[i - 1].get();
    ASSIGN_OR_RETURN(SampleRing ring, SampleRing::Map(fd, plan.ring_size));
    samples_.Add(std::move(ring));
    WakeOn(fd);
  }
  return absl::OkStatus();
}

absl::Status Capture::OpenCpus(const CpuSet& online) {
  if (options_.cpus) {
    const auto is_online = [&](int cpu) { return online.contains(cpu); };
    const auto absent = std::ranges::find_if_not(*options_.cpus, is_online);
    if (absent != options_.cpus->end()) {
      const std::string problem =
          absl::StrCat("CPU ", *absent, " is offline or does not exist");
      if (std::ranges::none_of(*options_.cpus, is_online)) {
        return absl::NotFoundError(problem);
      }
      options_.warn(problem);
    }
  }
  for (const int cpu : online) {
    const absl::Status opened = OpenCpu(cpu);
    if (absl::IsPermissionDenied(opened)) return ExplainFailure(opened);
    if (!absl::IsUnavailable(opened)) RETURN_IF_ERROR(opened);
  }
  return absl::OkStatus();
}

// Task events come from every CPU, whichever ones are sampled.
absl::Status Capture::OpenCpu(int number) {
  const uint64_t online_stamp = CpuOnlineStamp(number);
  ASSIGN_OR_RETURN(TaskRing tasks, TaskRing::Open(number, kTaskRingSize,
                                                  options_.wake_for_tasks));
  UniqueFd sampler;
  if (options_.samples_each_cpu() &&
      (!options_.cpus || options_.cpus->contains(number))) {
    ASSIGN_OR_RETURN(sampler, OpenSampler(number));
    if (started_) SetEventEnabled(sampler, true);
  }
  Watch(tasks.fd(), /*is_task_ring=*/true);
  cpus_.emplace(number,
                Cpu{std::move(tasks), std::move(sampler), online_stamp});
  return absl::OkStatus();
}

absl::StatusOr<UniqueFd> Capture::OpenSampler(int cpu) {
  Sampling& sampling = *options_.sampling;
  absl::StatusOr<UniqueFd> sampler =
      OpenSamplingEvent(sampling, cpu, programs_->sample_program());
  // Time stands in well for cycles, and for no other event. All CPUs must count
  // the same, so only the first that is sampled may decide this.
  if (absl::IsUnimplemented(sampler.status()) && !has_sampler_ &&
      sampling.event.name == "cycles") {
    options_.warn(
        absl::StrCat(sampler.status().message(), "; using cpu-clock"));
    sampling = {*FindEventType("cpu-clock"), sampling.frequency};
    return OpenSampler(cpu);
  }
  has_sampler_ |= sampler.ok();
  return sampler;
}

// Any process may change its cgroup, name or user, so only PIDs rule one out.
bool Capture::MayBeTarget(uint32_t pid) const {
  return options_.target.pids.empty() || programs_->IsFollowed(pid);
}

absl::Status Capture::Prepare(Drain drain) {
  return waits_ ? waits_->Scan(drain) : absl::OkStatus();
}

absl::Status Capture::Start(int64_t start_ns) {
  started_ = true;
  if (waits_) waits_->Start(start_ns);
  if (calls_) calls_->Start();
  if (heap_) heap_->Start(*options_.alloc_interval);
  if (tracepoint_.valid()) {
    programs_->StartTracepoint(options_.sampling->period, options_.cpus);
  }
  std::vector<const UniqueFd*> samplers;
  std::vector<UniqueFd> spare;
  for (const auto& [number, cpu] : cpus_) {
    if (!cpu.sampler.valid()) continue;
    if (!covered_ || covered_->contains(number)) {
      samplers.push_back(&cpu.sampler);
    } else if (!spare.emplace_back(fcntl(cpu.sampler.get(), F_DUPFD_CLOEXEC, 0))
                    .valid()) {
      return ErrnoError("cannot keep a CPU's timer");
    }
  }
  if (covered_) {
    ASSIGN_OR_RETURN(
        cover_,
        TimerCover::Watch(
            programs_->object(), *covered_, *options_.sampling,
            [&](uint32_t pid) { return MayBeTarget(pid); }, std::move(spare)));
  }
  if (options_.sampling) EnableOutOfStep(*options_.sampling, samplers);
  return absl::OkStatus();
}

void Capture::Poll(int64_t timeout_ns, Drain drain) {
  Wait(std::min(timeout_ns, options_.tick_ns));
  if (MonotonicNanos() - cpus_checked_ns_ >= options_.tick_ns)
    FollowCpuChanges();
  drain();
  // No event tells that a process has come to have a name or a cgroup.
  if (target_probes_ && options_.target.pids.empty() &&
      MonotonicNanos() - targets_checked_ns_ >= kTargetCheckIntervalNs) {
    CoverPresentTargets();
  }
  if (waits_) WarnOf(waits_->ScanIfDue(drain));
}

int64_t Capture::Stop(Drain drain) {
  started_ = false;
  cover_ = nullptr;
  if (calls_) calls_->Stop();
  if (heap_) heap_->Stop();
  if (tracepoint_.valid()) programs_->StopTracepoint();
  for (const auto& [number, cpu] : cpus_) SetEventEnabled(cpu.sampler, false);
  const int64_t stop_ns = MonotonicNanos();
  if (waits_) WarnOf(waits_->Stop(stop_ns, drain));
  // This is slow, and waits for any probe that is running.
  target_probes_ = nullptr;
  drain();
  return stop_ns;
}

void Capture::WarnOf(const absl::Status& status) const {
  if (!status.ok()) options_.warn(std::string(status.message()));
}

void Capture::Watch(int fd, bool is_task_ring) {
  // By edge, since a ring with samples in it is always readable.
  epoll_event interest{.events = EPOLLIN | EPOLLET,
                       .data = {.u32 = is_task_ring}};
  epoll_ctl(poller_.get(), EPOLL_CTL_ADD, fd, &interest);
}

void Capture::Wait(int64_t timeout_ns) {
  int64_t millis = (timeout_ns + kNanosPerMilli - 1) / kNanosPerMilli;
  // In a storm of execs, gather their events rather than wake for each. But
  // each exec waits for us if the heap has probes.
  if (std::exchange(woken_by_tasks_, false) && millis > 0 && !heap_) {
    usleep(1000);
    --millis;
  }
  epoll_event ready[64];
  const int count = epoll_wait(poller_.get(), ready, std::size(ready),
                               std::max<int64_t>(millis, 0));
  for (int i = 0; i < count; ++i) woken_by_tasks_ |= ready[i].data.u32 != 0;
}

void Capture::DrainTaskEvents(std::vector<TaskEvent>& events) {
  const size_t known = events.size();
  std::ranges::move(held_events_, std::back_inserter(events));
  held_events_.clear();
  for (auto& [number, cpu] : cpus_) cpu.tasks.Drain(events);
  if (!target_probes_) return;
  for (const TaskEvent& event : absl::MakeSpan(events).subspan(known)) {
    const bool is_probed = options_.target.pids.empty()
                               ? target_probes_->Covers(event.pid)
                               : MayBeTarget(event.pid);
    if (!is_probed) continue;
    if (event.kind == TaskEvent::Kind::kFork)
      target_probes_->NoteFork(event.pid);
    if (event.kind == TaskEvent::Kind::kExec)
      target_probes_->NoteExec(event.pid);
    if (heap_ && event.mapping.inode != 0)
      changed_pids_[event.pid].mappings.push_back(event.mapping);
  }
}

void Capture::FollowCpuChanges() {
  const int64_t last_check = std::exchange(cpus_checked_ns_, MonotonicNanos());
  const absl::StatusOr<CpuSet> online = OnlineCpus();
  if (!online.ok()) return;
  // A CPU's events do not come back with it.
  for (auto cpu = cpus_.begin(); cpu != cpus_.end();) {
    const bool has_stayed =
        online->contains(cpu->first) &&
        CpuOnlineStamp(cpu->first) == cpu->second.online_stamp;
    if (!has_stayed) cpu->second.tasks.Drain(held_events_);
    cpu = has_stayed ? std::next(cpu) : cpus_.erase(cpu);
  }
  for (const int number : *online) {
    if (!cpus_.contains(number) && OpenCpu(number).ok()) {
      held_events_.push_back(
          {TaskEvent::Kind::kLoss, last_check, MonotonicNanos()});
    }
  }
}

}  // namespace cairn
