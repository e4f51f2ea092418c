#include "userspace/capture/kernel_features.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/resource.h>

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "absl/strings/str_cat.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/libbpf_log.h"

namespace cairn {
namespace {

absl::Status Lacks(const char* feature, const char* since) {
  return absl::FailedPreconditionError(
      absl::StrCat("this kernel lacks ", feature, " (Linux ", since, ")"));
}

bool HasHelper(bpf_func_id helper) {
  SetUpLibbpfLog();
  return libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, helper, nullptr) !=
         0;
}

// The kernel's error for a program that does `code` and returns 0, or 0.
int LoadError(bpf_prog_type type, uint32_t flags, std::vector<bpf_insn> code) {
  code.push_back({.code = BPF_ALU64 | BPF_MOV | BPF_K});
  code.push_back({.code = BPF_JMP | BPF_EXIT});
  const bpf_prog_load_opts options{.sz = sizeof(options), .prog_flags = flags};
  const UniqueFd program(
      bpf_prog_load(type, nullptr, "GPL", code.data(), code.size(), &options));
  return program.valid() ? 0 : errno;
}

}  // namespace

absl::Status ProbeFullPrograms() {
  if (getenv("CAIRN_BASIC_BPF") != nullptr) {
    return absl::FailedPreconditionError("CAIRN_BASIC_BPF is set");
  }
  if (!HasHelper(BPF_FUNC_loop)) return Lacks("bpf_loop", "5.17");
  if (!HasTaskPtRegs()) return Lacks("bpf_task_pt_regs", "5.15");
  if (ReadFile("/proc/sys/net/core/bpf_jit_enable").value_or("") == "0\n") {
    return absl::FailedPreconditionError(
        "the BPF JIT is off (sysctl net.core.bpf_jit_enable=1 turns it on)");
  }
  return absl::OkStatus();
}

absl::Status ProbeOffCpu() {
  RETURN_IF_ERROR(ProbeFullPrograms());
  return HasHelper(BPF_FUNC_task_storage_get)
             ? absl::OkStatus()
             : Lacks("task storage for tracing", "5.13");
}

absl::Status ProbeTracing() {
  if (LoadError(BPF_PROG_TYPE_KPROBE, 0, {}) == EINVAL) {
    return absl::FailedPreconditionError(
        "this kernel was built without CONFIG_BPF_EVENTS");
  }
  if (LoadError(BPF_PROG_TYPE_KPROBE, BPF_F_SLEEPABLE, {}) == EINVAL) {
    return Lacks("uprobes that may sleep", "6.0");
  }
  return ProbeFullPrograms();
}

bool HasTaskPtRegs() { return HasHelper(BPF_FUNC_task_pt_regs); }

absl::Status MakeRoomForMaps() {
  // The kernel cannot be asked how it counts, but this helper came with the
  // change. A refusal may be that of the limit itself.
  if (LoadError(BPF_PROG_TYPE_SOCKET_FILTER, 0,
                {{.code = BPF_JMP | BPF_CALL,
                  .imm = BPF_FUNC_ktime_get_coarse_ns}}) == 0) {
    return absl::OkStatus();
  }
  // libbpf has lifted the limit by now, if it had the capability.
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_MEMLOCK, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "this kernel counts BPF maps as locked memory, of which ",
      limit.rlim_cur >> 10,
      " KiB is allowed; grant CAP_SYS_RESOURCE, or lift the limit with ulimit "
      "-l unlimited or --ulimit memlock=-1"));
}

}  // namespace cairn
