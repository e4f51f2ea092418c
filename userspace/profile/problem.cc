#include "userspace/profile/problem.h"

namespace cairn {

ProblemText Describe(Problem problem) {
  switch (problem) {
    case Problem::kNone:
      return {};
    case Problem::kPostponed:
      return {"not_symbolized", "recorded with --no-symbolize",
              "run 'cairn symbolize -o OUT FILE'"};
    case Problem::kNotFound:
      return {"not_found", "no file of this build was found",
              "give its folder with --debug-dir, or set DEBUGINFOD_URLS"};
    case Problem::kPermissionDenied:
      return {"permission_denied", "permission to read the file was denied",
              "run with sudo; in a container or a unit, grant "
              "CAP_DAC_READ_SEARCH and CAP_SYS_PTRACE"};
    case Problem::kOutOfDescriptors:
      return {"out_of_descriptors", "too many files were open",
              "raise the hard limit with 'ulimit -Hn'"};
    case Problem::kUnreadable:
      return {"unreadable", "the file could not be opened",
              "check its file system"};
    case Problem::kDeleted:
      return {"deleted",
              "the file was deleted or replaced before it could be read",
              "keep it in place while recording, or grant CAP_SYS_ADMIN if its "
              "process lives on"};
    case Problem::kOtherBuild:
      return {"other_build", "the file that was found is of another build",
              "give the folder of the recorded build with --debug-dir"};
    case Problem::kDamaged:
      return {
          "damaged", "the file is not valid ELF",
          "reinstall it, or give the folder of a whole copy with --debug-dir"};
    case Problem::kOtherMachine:
      return {"other_machine",
              "it is not 64-bit code for this machine, so only frame pointers "
              "are followed",
              "build it and its libraries with -fno-omit-frame-pointer"};
    case Problem::kNoUnwindTables:
      return {"no_unwind_tables",
              "some code has no unwind table, and its instructions leave the "
              "caller uncertain",
              "build it with -fasynchronous-unwind-tables"};
    case Problem::kBadUnwindTables:
      return {"bad_unwind_tables", "its unwind tables are damaged",
              "reinstall or rebuild it"};
    case Problem::kStripped:
      return {"stripped", "stripped",
              "give the folder of its debug file or an unstripped copy with "
              "--debug-dir, or set DEBUGINFOD_URLS"};
    case Problem::kStrippedPackage:
      return {"stripped_package", "stripped by Debian's packaging",
              "install PACKAGE-dbgsym ('dpkg -S FILE' names the package), or "
              "set DEBUGINFOD_URLS"};
    case Problem::kBadDebugInfo:
      return {"bad_debug_info",
              "its symbols or debug information are damaged or incomplete",
              "give the folder of a whole copy with --debug-dir"};
    case Problem::kNoSymbol:
      return {"no_symbol", "no symbol covers these addresses"};
    case Problem::kAddressesHidden:
      return {"addresses_hidden", "/proc/kallsyms hides its addresses",
              "see 'cairn doctor'"};
    case Problem::kJitUnreported:
      return {"jit_unreported", "its runtime did not report this code",
              "have it write /tmp/perf-PID.map or a jitdump"};
    case Problem::kMemoryLimit:
      return {"memory_limit",
              "its symbols did not fit in the agent's --max-memory",
              "raise that, or run 'cairn symbolize -o OUT FILE'"};
  }
  return {"other", "a cause that a later release of cairn knows"};
}

Problem ProblemOfOpening(const absl::Status& error) {
  if (absl::IsNotFound(error)) return Problem::kNotFound;
  if (absl::IsPermissionDenied(error)) return Problem::kPermissionDenied;
  return absl::IsResourceExhausted(error) ? Problem::kOutOfDescriptors
                                          : Problem::kUnreadable;
}

}  // namespace cairn
