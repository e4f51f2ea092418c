// Runs a command as nobody, with only the capabilities that recording is
// documented to need, and with the smallest usual limit on locked memory.
//
// Usage: with_capabilities PROGRAM ARGUMENT...

#include <err.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const int kept[] = {CAP_BPF, CAP_PERFMON, CAP_SYS_PTRACE, CAP_SYSLOG};
  const int nobody = 65534;
  const struct rlimit locked = {64 << 10, 64 << 10};
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
  for (int i = 0; i < 4; ++i) {
    struct __user_cap_data_struct* set = &sets[CAP_TO_INDEX(kept[i])];
    set->effective = set->permitted = set->inheritable |= CAP_TO_MASK(kept[i]);
  }
  if (argc < 2 || setrlimit(RLIMIT_MEMLOCK, &locked) != 0 ||
      prctl(PR_SET_KEEPCAPS, 1) != 0 || setgid(nobody) != 0 ||
      setuid(nobody) != 0 || syscall(SYS_capset, &header, sets) != 0) {
    err(1, "cannot drop privileges");
  }
  for (int i = 0; i < 4; ++i) {
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, kept[i], 0, 0);
  }
  execv(argv[1], argv + 1);
  err(1, "%s", argv[1]);
}
