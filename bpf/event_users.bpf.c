// Counts the perf events that are open on the same trace event as one of the
// caller's descriptors, inherited ones included. It gives 0 if it cannot tell.

// clang-format off
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
// clang-format on

char LICENSE[] SEC("license") = "Dual BSD/GPL";

#pragma clang attribute push(__attribute__((preserve_access_index)), \
                             apply_to = record)

struct trace_event_call {
  int perf_refcount;
};

struct perf_event {
  struct trace_event_call* tp_event;
};

struct file {
  void* private_data;
};

struct fdtable {
  struct file** fd;
};

struct files_struct {
  struct fdtable* fdt;
};

struct task_struct {
  struct files_struct* files;
};

#pragma clang attribute pop

SEC("raw_tp")
int cairn_users(const __u64* descriptor) {
  const struct task_struct* task = (const void*)bpf_get_current_task();
  struct file** files = BPF_CORE_READ(task, files, fdt, fd);
  const struct file* file = 0;
  bpf_probe_read_kernel((void*)&file, sizeof(void*),
                        (const void*)(files + *descriptor));
  const struct perf_event* event = BPF_CORE_READ(file, private_data);
  return BPF_CORE_READ(event, tp_event, perf_refcount);
}
