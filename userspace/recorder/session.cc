#include "userspace/recorder/session.h"

#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/namespaces.h"
#include "userspace/base/proc_status.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/readiness.h"
#include "userspace/recorder/descriptors.h"

namespace cairn {
namespace {

// Time for a runtime to write its JIT map on the way out.
constexpr int64_t kCommandGraceNs = 3 * kNanosPerSecond;
// The reader must get a CPU promptly on a busy machine, or rules are taught
// late.
constexpr int kReaderNiceness = -10;

bool IsReadable(const UniqueFd& fd) {
  pollfd interest{fd.get(), POLLIN, 0};
  return poll(&interest, 1, 0) > 0;
}

absl::Status CannotFollow(uint32_t pid, int error) {
  absl::Status status =
      ErrnoError(absl::StrCat("cannot follow PID ", pid), error);
  if (error != ESRCH || PrivateNamespace(kPidNamespace) == 0) return status;
  return absl::NotFoundError(
      absl::StrCat(status.message(), "; ", kPidNamespaceAdvice));
}

}  // namespace

absl::StatusOr<Target> FindTarget(const SessionOptions& options) {
  Target target = {.with_children = options.with_children,
                   .names = options.process_names,
                   .cgroup = options.cgroup};
  for (const uint32_t given : options.pids) {
    // A thread's ID stands for its process.
    const std::vector<uint32_t> process =
        ProcStatus(ProcView::System(), given).Numbers("Tgid");
    const uint32_t pid = process.empty() ? given : process[0];
    if (std::ranges::count(target.pids, pid) == 0) target.pids.push_back(pid);
  }
  if (options.user) target.uid = options.user->uid;
  if (options.unit.empty() && options.container.empty()) return target;
  ASSIGN_OR_RETURN(const CgroupPlaces places, CgroupPlaces::OfThisHost());
  ASSIGN_OR_RETURN(target.named_cgroup,
                   options.unit.empty()
                       ? FindContainer(options.container, places)
                       : FindUnit(options.unit, places));
  return target;
}

absl::StatusOr<std::unique_ptr<Session>> Session::Open(SessionOptions options) {
  std::unique_ptr<Session> session(new Session(std::move(options)));
  RETURN_IF_ERROR(session->OpenTargets());
  RETURN_IF_ERROR(session->CatchSignals());
  RETURN_IF_ERROR(session->OpenPipeline());
  Capture& capture = session->capture();
  capture.WakeOn(session->signals_.get());
  for (const UniqueFd& target : session->living_targets_) {
    capture.WakeOn(target.get());
  }
  // Loading BPF parsed the kernel's BTF, megabytes that are free again.
  malloc_trim(0);
  return session;
}

Session::~Session() { EndCommand(); }

absl::Status Session::OpenTargets() {
  Target& target = options_.capture.target;
  ASSIGN_OR_RETURN(target, FindTarget(options_));
  // A server's worker may end between pgrep and now.
  std::vector<uint32_t> ended;
  for (const uint32_t pid : std::exchange(target.pids, {})) {
    UniqueFd pidfd(syscall(SYS_pidfd_open, pid, 0));
    if (pidfd.valid()) {
      target.pids.push_back(pid);
      living_targets_.push_back(std::move(pidfd));
    } else if (errno == ESRCH) {
      ended.push_back(pid);
    } else {
      return CannotFollow(pid, errno);
    }
  }
  if (!ended.empty()) {
    if (target.pids.empty()) return CannotFollow(ended[0], ESRCH);
    options_.capture.warn(absl::StrCat("no process has PID ",
                                       absl::StrJoin(ended, ", "),
                                       "; following the rest"));
  }
  if (options_.command.empty()) return absl::OkStatus();

  ASSIGN_OR_RETURN(command_,
                   LaunchedCommand::Prepare(options_.command, options_.user,
                                            options_.command_output));
  target.launched_pid = command_->pid();
  if (!options_.names_target()) {
    target.pids = {target.launched_pid};
    target.uid.reset();
  }
  return absl::OkStatus();
}

absl::Status Session::CatchSignals() {
  sigset_t caught;
  sigemptyset(&caught);
  for (const int number : {SIGINT, SIGTERM, SIGCHLD})
    sigaddset(&caught, number);
  // Under nohup, a hang-up stays ignored.
  struct sigaction hang_up{};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&caught, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &caught, nullptr);
  // A reader that has gone becomes a failed write, and not the profile's end.
  signal(SIGPIPE, SIG_IGN);
  signals_.Reset(signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK));
  return signals_.valid() ? absl::OkStatus() : ErrnoError("signalfd");
}

absl::Status Session::OpenPipeline() {
  RaiseDescriptorLimit();
  PipelineOptions& pipeline = options_.pipeline;
  options_.capture.report_cgroups = pipeline.labeler != nullptr;
  ASSIGN_OR_RETURN(capture_, Capture::Open(options_.capture));
  if (options_.capture.target.pids.empty() &&
      PrivateNamespace(kPidNamespace) != 0) {
    options_.capture.warn(kPidNamespaceAdvice);
  }
  pipeline.descriptor_budget = DescriptorsForBinaries();
  // Reading every process takes a large host seconds. That spares a fast
  // recording a rush at its start, but is wasted on a slow one.
  if (options_.capture.is_continuous) pipeline.most_mappings_at_start = 10'000;
  pipeline.warn = options_.capture.warn;
  pipeline_ = std::make_unique<Pipeline>(*capture_, Host(), pipeline);
  return absl::OkStatus();
}

absl::Status Session::Start() {
  if (getpriority(PRIO_PROCESS, 0) == 0) {
    setpriority(PRIO_PROCESS, 0, kReaderNiceness);
  }
  diagnoser_.emplace(options_.capture);
  // A command may well be what starts the target.
  if (!command_) {
    for (const Diagnosis& absence : diagnoser_->absences()) {
      options_.capture.warn(
          absl::StrCat(absence.why, "; waiting (", absence.cure, ")"));
    }
  }
  if (options_.capture.alloc_interval) {
    allocators_.emplace(
        *capture_, options_.capture.target.launched_pid,
        [this](const ElfFile& file, const std::string& path) {
          return pipeline_->debug_files()
              .Find({ModuleKind::kFile, file.NotedBuildId(), path},
                    {.file = file.fd()})
              .debug.elf;
        },
        options_.capture.warn);
    allocators_->Prepare(command_ ? options_.command[0] : "");
  }
  RETURN_IF_ERROR(pipeline_->Start());
  if (options_.duration_ns) {
    deadline_ns_ = MonotonicNanos() + *options_.duration_ns;
  }
  if (command_) RETURN_IF_ERROR(command_->Release());
  command_runs_ = command_.has_value();
  return absl::OkStatus();
}

bool Session::RunUntil(int64_t until_ns) {
  do {
    pipeline_->Pump(std::min(until_ns, deadline_ns_) - MonotonicNanos());
    if (allocators_) allocators_->Update();
    if (IsOver()) return false;
  } while (MonotonicNanos() < until_ns);
  return true;
}

bool Session::IsOver() {
  bool child_changed = false;
  signalfd_siginfo caught{};
  while (read(signals_.get(), &caught, sizeof(caught)) > 0) {
    if (caught.ssi_signo != SIGCHLD) {
      // The terminal signals the whole process group.
      command_got_our_signal_ = caught.ssi_code == SI_KERNEL;
      return true;
    }
    child_changed = true;
  }
  if (child_changed && command_ && command_->ExitStatus()) {
    exit_status_ = *command_->ExitStatus();
    return true;
  }
  std::erase_if(living_targets_, IsReadable);
  return (!options_.pids.empty() && living_targets_.empty()) ||
         MonotonicNanos() >= deadline_ns_;
}

Recording Session::Finish() {
  pipeline_->Stop();
  Recording recording = pipeline_->Cut();
  allocators_.reset();
  pipeline_ = nullptr;
  capture_ = nullptr;
  if (getpriority(PRIO_PROCESS, 0) == kReaderNiceness) {
    setpriority(PRIO_PROCESS, 0, 0);
  }
  EndCommand();
  return recording;
}

void Session::EndCommand() {
  if (!std::exchange(command_runs_, false) || command_->ExitStatus()) return;
  if (!command_got_our_signal_) kill(command_->pid(), SIGTERM);
  const int64_t deadline_ns = MonotonicNanos() + kCommandGraceNs;
  while (!command_->ExitStatus()) {
    if (MonotonicNanos() > deadline_ns) {
      options_.capture.warn(absl::StrCat(
          options_.command[0], " is still running, as PID ", command_->pid()));
      return;
    }
    usleep(2000);
  }
}

}  // namespace cairn
