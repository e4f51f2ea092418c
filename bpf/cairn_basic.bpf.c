// The same object, built so that its sampling program loads on Linux 5.10. See
// bpf/dialect.h.

#define CAIRN_BASIC_BPF
#include "bpf/cairn.bpf.c"  // NOLINT(bugprone-suspicious-include)
