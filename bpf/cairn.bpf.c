// All programs are one object, since they share the ring and the taught rules.
// Userspace loads only those that a run needs.

#include "bpf/heap_program.h"
#include "bpf/sample_program.h"
#include "bpf/target.h"
#include "bpf/trace_program.h"
#include "bpf/tracepoint_program.h"
#include "bpf/wait_programs.h"
#include "bpf/wait_scan.h"
#include "bpf/waker_program.h"
