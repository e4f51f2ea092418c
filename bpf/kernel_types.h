#ifndef CAIRN_BPF_KERNEL_TYPES_H_
#define CAIRN_BPF_KERNEL_TYPES_H_

// The few kernel fields that the programs read. libbpf finds their true offsets
// in the running kernel's BTF. It searches all of that for each struct here, so
// a second version of one costs start-up time.

// clang-format off
#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
// clang-format on

#include "kernel_registers.h"

#define PF_FORKNOEXEC 0x00000040
#define PF_KTHREAD 0x00200000

#define TASK_RUNNING 0
#define TASK_UNINTERRUPTIBLE 0x0002
#define TASK_DEAD 0x0080
#define TASK_NOLOAD 0x0400

#pragma clang attribute push(__attribute__((preserve_access_index)), \
                             apply_to = record)

struct ns_common {
  unsigned int inum;
};

struct pid_namespace {
  struct ns_common ns;
};

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct xol_area {
  unsigned long vaddr;
};

struct mm_struct {
  unsigned long start_code;
  unsigned long end_code;
  unsigned long end_data;
  unsigned long start_stack;
  unsigned long exec_vm;
  struct {
    struct xol_area* xol_area;
  } uprobes_state;
  struct {
    unsigned int sequence;
  } mm_lock_seq;  // From Linux 6.14, with per-VMA locks.
  struct {
    struct {
      __s64 counter;
    } tlb_gen;  // On x86.
  } context;
};

// From 6.4 to 6.13.
struct mm_struct___counted {
  int mm_lock_seq;
};

struct cred {
  struct {
    unsigned int val;
  } uid;
};

struct kernfs_node {
  __u64 id;
  const char* name;
};

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};

struct cgroup {
  struct cgroup_subsys_state self;
  struct kernfs_node* kn;
};

struct css_set {
  struct cgroup* dfl_cgrp;
};

struct vm_struct {
  unsigned long size;
  unsigned int nr_pages;
};

// Only its size is used.
struct pt_regs {
  char unused;
};

struct task_struct {
  unsigned int __state;  // NOLINT(bugprone-reserved-identifier)
  void* stack;
  struct vm_struct* stack_vm_area;
  int on_cpu;
  int wake_cpu;
  unsigned long nvcsw;
  unsigned long nivcsw;
  const struct cred* cred;
  struct css_set* cgroups;
  unsigned int flags;
  int pid;
  int tgid;
  unsigned int in_execve : 1;
  struct task_struct* real_parent;
  struct task_struct* group_leader;
  void* vfork_done;
  struct pid* thread_pid;
  struct mm_struct* mm;
  __u64 start_time;
  __u64 self_exec_id;
  struct uprobe_task* utask;
  void* robust_list;
  unsigned long sas_ss_sp;
  unsigned long sas_ss_size;
  char comm[16];
  struct thread_struct thread;
};

struct bpf_iter_meta {
  struct seq_file* seq;
};

struct bpf_iter__task {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
};

#pragma clang attribute pop

// The context of a perf_event program.
struct sample_context {
  struct cairn_arch_registers registers;
  __u64 period;
};

#endif  // CAIRN_BPF_KERNEL_TYPES_H_
