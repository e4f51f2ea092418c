#include "userspace/capture/readiness.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/file.h"
#include "userspace/base/namespaces.h"
#include "userspace/capture/kernel_version.h"

namespace cairn {
namespace {

using Result = ReadinessCheck::Result;

bool HasCapability(int capability) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3]{};
  syscall(SYS_capget, &header, sets);
  return (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) !=
         0;
}

ReadinessCheck CheckPrivileges() {
  if (PrivateNamespace(kUserNamespace) != 0) {
    return {"privileges", Result::kBlocking,
            "root of a user namespace cannot load BPF programs; run as root "
            "on the host, or in a privileged container"};
  }
  const bool is_admin = HasCapability(CAP_SYS_ADMIN);
  std::vector<std::string> missing;
  if (!is_admin && !HasCapability(CAP_BPF)) missing.push_back("BPF");
  if (!is_admin && !HasCapability(CAP_PERFMON)) missing.push_back("PERFMON");
  if (!missing.empty()) {
    return {
        "privileges", Result::kBlocking,
        absl::StrCat(
            geteuid() == 0 ? "this root lacks capabilities"
                           : "recording needs root",
            " (missing CAP_", absl::StrJoin(missing, " and CAP_"), "); ",
            HowToGetCapabilities({"BPF", "PERFMON", "SYS_PTRACE", "SYSLOG"}))};
  }
  if (!HasCapability(CAP_SYS_PTRACE)) {
    return {"privileges", Result::kLimited,
            "without CAP_SYS_PTRACE, other users' running processes will have "
            "no names; " +
                HowToGetCapabilities({"SYS_PTRACE"})};
  }
  return {"privileges", Result::kGood,
          geteuid() == 0 ? "root" : "the capabilities are there"};
}

// With the privileges, a kernel would find fault with these empty requests.
ReadinessCheck CheckSeccomp() {
  if (prctl(PR_GET_SECCOMP) == 0)
    return {"seccomp", Result::kGood, "no filter"};
  const auto is_blocked = [](long call) {
    return syscall(call, -1L, 0L, 0L, 0L, 0L) < 0 &&
           (errno == EPERM || errno == ENOSYS);
  };
  const char* blocked = nullptr;
  if (is_blocked(SYS_perf_event_open)) blocked = "perf_event_open";
  if (is_blocked(SYS_bpf)) blocked = "bpf";
  if (blocked == nullptr) {
    return {"seccomp", Result::kGood,
            "the filter allows bpf and perf_event_open"};
  }
  return {
      "seccomp", Result::kBlocking,
      absl::StrCat("a seccomp filter blocks ", blocked,
                   "; start the container with --cap-add=SYS_ADMIN or "
                   "--security-opt seccomp=unconfined, or allow the call in "
                   "the unit's SystemCallFilter=")};
}

ReadinessCheck CheckKernelVersion() {
  utsname names{};
  uname(&names);
  const uint32_t upstream = UpstreamKernelVersion();
  if (const absl::Status safe = CheckKernelCannotHang(upstream); !safe.ok()) {
    return {"kernel", Result::kBlocking, std::string(safe.message())};
  }
  return {"kernel", Result::kGood,
          absl::StrCat("Linux ", names.release, ", upstream ",
                       FormatKernelVersion(upstream))};
}

ReadinessCheck CheckBtf() {
  constexpr char kPath[] = "/sys/kernel/btf/vmlinux";
  if (access(kPath, R_OK) == 0) return {"BTF", Result::kGood, kPath};
  return {"BTF", Result::kBlocking,
          absl::StrCat("the kernel's BTF is not at ", kPath,
                       "; mount /sys, or boot a kernel built with "
                       "CONFIG_DEBUG_INFO_BTF=y")};
}

ReadinessCheck CheckLockdown() {
  const absl::StatusOr<std::string> modes =
      ReadFile("/sys/kernel/security/lockdown");
  if (!modes.ok()) return {"lockdown", Result::kGood, "none reported"};
  if (absl::StrContains(*modes, "[confidentiality]")) {
    return {"lockdown", Result::kBlocking,
            "kernel lockdown is at confidentiality, which forbids BPF to read "
            "kernel memory; boot with lockdown=integrity"};
  }
  return {"lockdown", Result::kGood,
          absl::StrContains(*modes, "[integrity]")
              ? "integrity, which allows profiling"
              : "off"};
}

ReadinessCheck CheckKallsyms() {
  // The first symbols may be per-CPU offsets, which are truly zero.
  std::ifstream symbols("/proc/kallsyms");
  std::string line;
  for (int i = 0; i < 100 && std::getline(symbols, line); ++i) {
    if (!line.starts_with("0000000000000000")) {
      return {"kallsyms", Result::kGood, "kernel addresses are visible"};
    }
  }
  return {"kallsyms", Result::kLimited,
          "/proc/kallsyms hides its addresses, so kernel frames get no names; "
          "that takes CAP_SYSLOG and kernel.kptr_restrict below 2"};
}

ReadinessCheck CheckProc() {
  const absl::Status status = CheckProcIsOurs();
  if (status.ok()) return {"/proc", Result::kGood, "shows this PID namespace"};
  return {"/proc", Result::kBlocking, std::string(status.message())};
}

ReadinessCheck CheckPidNamespace() {
  if (PrivateNamespace(kPidNamespace) == 0)
    return {"PID namespace", Result::kGood, "the host's"};
  return {"PID namespace", Result::kLimited, kPidNamespaceAdvice};
}

ReadinessCheck CheckOpenat2() {
  const UniqueFd root = OpenDirectory("/").value_or(UniqueFd());
  if (OpenDirectoryIn(root.get(), "/").ok()) {
    return {"openat2", Result::kGood, "allowed"};
  }
  return {
      "openat2", Result::kLimited,
      "a seccomp filter blocks openat2, so JIT code and files in containers "
      "may get no names; under systemd, turn RestrictSUIDSGID off"};
}

}  // namespace

std::vector<ReadinessCheck> CheckReadiness() {
  std::vector<ReadinessCheck> checks = {CheckPrivileges()};
  if (checks[0].result != Result::kBlocking) checks.push_back(CheckSeccomp());
  checks.insert(checks.end(), {CheckKernelVersion(), CheckBtf(),
                               CheckLockdown(), CheckKallsyms(), CheckProc(),
                               CheckPidNamespace(), CheckOpenat2()});
  return checks;
}

std::string HowToGetCapabilities(const std::vector<std::string>& names) {
  if (geteuid() != 0) {
    return "run it with sudo, or grant CAP_" + absl::StrJoin(names, ", CAP_");
  }
  return "start the container with --cap-add=" +
         absl::StrJoin(names, " --cap-add=") +
         ", or add the same to the pod's capabilities or the unit's "
         "CapabilityBoundingSet=";
}

absl::Status ExplainFailure(const absl::Status& failure) {
  for (const ReadinessCheck& check : CheckReadiness()) {
    if (check.result == Result::kBlocking) {
      return absl::FailedPreconditionError(check.finding);
    }
  }
  return failure;
}

absl::Status CheckProcIsOurs() {
  std::error_code error;
  if (std::filesystem::read_symlink("/proc/self", error) ==
      std::to_string(getpid())) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      "/proc is not that of this PID namespace; mount it, as unshare "
      "--mount-proc does");
}

}  // namespace cairn
