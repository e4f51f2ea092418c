#include "userspace/modules/jit/jit_modules.h"

#include <sys/stat.h>

#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/modules/jit/jit_process.h"
#include "userspace/modules/jit/perf_map_file.h"
#include "userspace/modules/proc_stat.h"

namespace cairn {
namespace {

constexpr int kMostForkLevels = 8;

// For a process that was gone before we could look. Its parent or child most
// likely has the same /tmp, user and PID namespace.
void BorrowFromRelative(JitProcess& process, const JitProcess& relative) {
  if (process.tmp != nullptr) return;
  if (process.own_pid == 0) {
    if (relative.own_pid != relative.pid) return;
    process.own_pid = process.pid;
    process.uid = relative.uid;
  }
  process.tmp = relative.tmp;
}

// No earlier than the process's fork.
int64_t ForkTimeOf(const ProcStat& child, const Clock& clock) {
  return child.start_unix_ns + ProcTickNanos() - clock.UnixOffset();
}

JitFork ForkFrom(JitProcess parent, int64_t time_ns, const Clock& clock) {
  JitFork fork{std::move(parent), time_ns};
  const UniqueFd map = OpenPerfMap(fork.parent, [](const std::string&) {});
  if (struct stat status{}; fstat(map.get(), &status) == 0) {
    fork.map_size = status.st_size;
    fork.map_tail = BytesBefore(map.get(), fork.map_size);
    fork.map_written_ns = WrittenByNanos(map.get(), clock);
  }
  return fork;
}

// A process that forks, and whose child forks in turn, could go on for ever.
std::shared_ptr<const JitFork> NearestForks(
    const std::shared_ptr<const JitFork>& fork, int levels) {
  if (fork == nullptr || levels == 0) return nullptr;
  auto earlier = NearestForks(fork->parent.fork, levels - 1);
  if (earlier == fork->parent.fork) return fork;
  auto shortened = std::make_shared<JitFork>(*fork);
  shortened->parent.fork = std::move(earlier);
  return shortened;
}

// The PID in ".../jit-PID.dump", or 0.
uint32_t WriterOfDump(absl::string_view path) {
  uint32_t pid = 0;
  const absl::string_view name = path.substr(path.rfind('/') + 1);
  return absl::SimpleAtoi(
             absl::StripSuffix(absl::StripPrefix(name, "jit-"), ".dump"), &pid)
             ? pid
             : 0;
}

// Gives `dump` to the ancestor that wrote it. One that has exited is added.
void GiveDumpToAncestor(JitProcess& child, uint32_t writer, SharedFd dump,
                        int64_t fork_ns) {
  JitFork fork = child.fork != nullptr ? *child.fork
                                       : JitFork{.parent = {.own_pid = writer},
                                                 .time_ns = fork_ns};
  if (fork.parent.own_pid == writer) {
    fork.parent.dump = std::move(dump);
  } else {
    GiveDumpToAncestor(fork.parent, writer, std::move(dump), fork.time_ns);
  }
  child.fork = std::make_shared<JitFork>(std::move(fork));
}

}  // namespace

std::shared_ptr<Binary> JitModules::Make(uint32_t pid, uint32_t tid,
                                         int64_t start_ns,
                                         std::shared_ptr<const JitFork> fork) {
  auto jit = std::make_shared<Binary>(
      Binary{.module = {ModuleKind::kJit, NewInstanceId(), "[jit]"}});
  jit->origin.root = opener_.RootOf(tid);
  JitProcess& process = jit->origin.jit = Describe(pid, tid);
  if (process.start_unix_ns == 0) {
    process.start_unix_ns = host_.clock.UnixOffset() + start_ns;
  }
  if (fork != nullptr) {
    if (jit->origin.root == nullptr) BorrowFromRelative(process, fork->parent);
    process.fork = std::move(fork);
  } else if (start_ns == 0) {
    process.fork = FindForkInProc(pid, kMostForkLevels);
  }
  return jit;
}

JitProcess JitModules::Describe(uint32_t pid, uint32_t tid) {
  JitProcess process = DescribeJitProcess(host_, pid, tid);
  const SharedFd root = opener_.RootOf(tid);
  if (root == nullptr) return process;
  process.tmp =
      folders_.Share(OpenDirectoryIn(root->get(), "/tmp").value_or(UniqueFd()));
  if (process.own_pid == pid && !ChrootPath(root).empty()) {
    process.outer_tmp =
        folders_.Share(OpenDirectory("/tmp").value_or(UniqueFd()));
  }
  return process;
}

// A parent that has exited or called exec since has other addresses.
std::shared_ptr<const JitFork> JitModules::FindForkInProc(uint32_t pid,
                                                          int most_levels) {
  const ProcStat child = ReadProcStat(host_, pid);
  if (most_levels == 0 || !child.is_forked) return nullptr;
  const ProcStat parent = ReadProcStat(host_, child.parent_pid);
  if (parent.stack_start == RuntimeAddress() ||
      parent.stack_start != child.stack_start ||
      parent.code_start != child.code_start) {
    return nullptr;
  }
  JitProcess process = Describe(child.parent_pid, child.parent_pid);
  process.fork = FindForkInProc(child.parent_pid, most_levels - 1);
  return std::make_shared<JitFork>(ForkFrom(
      std::move(process), ForkTimeOf(child, host_.clock), host_.clock));
}

void JitModules::AddDump(Binary& jit, const MappedFile& dump, uint32_t tid,
                         Seen seen) {
  // It grows all the time, so its age says nothing.
  MappedFile growing = dump;
  growing.seen_unix_ns = INT64_MAX;
  SharedFd file;
  opener_.Find(growing, tid, [&](const ModuleOrigin& origin) {
    file = origin.file;
    return true;
  });
  if (file == nullptr) return;
  JitProcess& process = jit.origin.jit;
  const uint32_t writer = WriterOfDump(dump.path);
  if (seen == Seen::kInProc && writer != 0 && writer != process.own_pid) {
    if (const ProcStat stat = ReadProcStat(host_, process.pid);
        stat.is_forked) {
      return GiveDumpToAncestor(process, writer, std::move(file),
                                ForkTimeOf(stat, host_.clock));
    }
  }
  process.dump = std::move(file);
}

std::shared_ptr<const JitFork> JitModules::NoteFork(Binary& parent,
                                                    uint32_t child_pid,
                                                    int64_t time_ns) {
  JitProcess& process = parent.origin.jit;
  // A daemon's first process exits as soon as it has forked.
  if (process.tmp == nullptr) {
    BorrowFromRelative(process, Describe(child_pid, child_pid));
  }
  JitFork fork = ForkFrom(process, time_ns, host_.clock);
  if (fork.map_size == 0 && process.dump == nullptr) return process.fork;
  fork.parent.fork = NearestForks(process.fork, kMostForkLevels - 1);
  return std::make_shared<JitFork>(std::move(fork));
}

}  // namespace cairn
