#ifndef CAIRN_BPF_TARGET_H_
#define CAIRN_BPF_TARGET_H_

// Which tasks are recorded, and under what numbers.

#include "bpf/dialect.h"
#include "bpf/state.h"
#include "bpf/target_names.h"

#define MAX_PID_NAMESPACE_LEVEL 32
#define MAX_ANCESTORS 128

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, CAIRN_PID_WORDS);
  __type(key, uint32_t);
  __type(value, uint64_t);
} followed_pids SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __type(value, uint32_t);
} target_cgroup SEC(".maps");

// A task's number in the recorder's namespace, or 0 if it is not visible there.
// It is global, so that the verifier checks its loop once.
__noinline uint32_t number_in_our_namespace(uint64_t pid_address) {
  const struct pid* pid = (const struct pid*)pid_address;
  const uint32_t deepest = BPF_CORE_READ(pid, level);
  const uint8_t* numbers = (const uint8_t*)pid->numbers;
  for (uint32_t level = 1; level <= MAX_PID_NAMESPACE_LEVEL; ++level) {
    if (level > deepest) break;
    const struct upid* number =
        (const void*)(numbers + level * bpf_core_type_size(struct upid));
    if (BPF_CORE_READ(number, ns, ns.inum) == settings.pid_namespace) {
      return BPF_CORE_READ(number, nr);
    }
  }
  return 0;
}

CAIRN_INLINE uint32_t visible_tid(const struct task_struct* task) {
  if (settings.pid_namespace == 0) return READ_FIELD(task, pid);
  return number_in_our_namespace((uint64_t)BPF_CORE_READ(task, thread_pid));
}

CAIRN_INLINE uint32_t visible_pid(const struct task_struct* task) {
  if (settings.pid_namespace == 0) return READ_FIELD(task, tgid);
  return visible_tid(READ_FIELD(task, group_leader));
}

CAIRN_INLINE uint64_t* followed_word(uint32_t pid) {
  const uint32_t index = pid / 64;
  return bpf_map_lookup_elem(&followed_pids, &index);
}

CAIRN_INLINE bool is_followed(uint32_t pid) {
  const uint64_t* word = followed_word(pid);
  return word && (*word >> pid % 64 & 1);
}

// Every test but that of only_cgroup, which programs make in different ways.
CAIRN_INLINE uint32_t
target_pid_but_for_cgroup_id(const struct task_struct* task) {
  const uint32_t pid = visible_pid(task);
  if (pid == 0) return 0;
  if (settings.only_followed_pids && !is_followed(pid)) return 0;
  if (pid == settings.launched_pid &&
      (READ_FIELD(task, flags) & PF_FORKNOEXEC) && is_main_thread(task)) {
    return 0;
  }
  if (settings.uid != CAIRN_ANY_USER &&
      BPF_CORE_READ(task, cred, uid.val) != settings.uid) {
    return 0;
  }
  if (settings.process_name_count != 0 &&
      !has_target_name((uint64_t)BPF_CORE_READ(task, group_leader))) {
    return 0;
  }
  if (settings.cgroup_name_size != 0 &&
      !is_in_named_cgroup((uint64_t)BPF_CORE_READ(task, cgroups, dfl_cgrp))) {
    return 0;
  }
  return pid;
}

// The current task's visible PID if it is a target, and otherwise 0.
CAIRN_INLINE uint32_t target_pid(const struct task_struct* current) {
  if (settings.only_cgroup &&
      bpf_current_task_under_cgroup(&target_cgroup, 0) != 1) {
    return 0;
  }
  return target_pid_but_for_cgroup_id(current);
}

// Userspace needs a while to find the descendants that are already there. One
// that it has not reached yet may fork, and leave its child an orphan.
CAIRN_INLINE bool has_followed_ancestor(const struct task_struct* task) {
  for (int i = 0; i < MAX_ANCESTORS; ++i) {
    task = BPF_CORE_READ(task, real_parent, group_leader);
    const uint32_t pid = settings.pid_namespace == 0
                             ? (uint32_t)BPF_CORE_READ(task, tgid)
                             : number_in_our_namespace(
                                   (uint64_t)BPF_CORE_READ(task, thread_pid));
    if (pid == 0 || pid == settings.own_pid) break;
    if (is_followed(pid)) return true;
  }
  return false;
}

// Every new process takes its parent's bit, which also clears the bit that an
// earlier owner of its PID left.
SEC("tp_btf/sched_process_fork")
int cairn_follow_fork(const uint64_t* arguments) {
  const struct task_struct* parent = (const void*)arguments[0];
  const struct task_struct* child = (const void*)arguments[1];
  if (child->pid != child->tgid) return 0;
  const uint32_t pid = visible_tid(child);
  uint64_t* word = followed_word(pid);
  if (pid == 0 || !word) return 0;
  const uint64_t wanted =
      is_followed(visible_pid(parent)) ||
      (settings.follow_descendants && has_followed_ancestor(parent));
  const uint64_t found = *word >> pid % 64 & 1;
  if (wanted != found) __sync_fetch_and_add(word, (wanted - found) << pid % 64);
  return 0;
}

#endif  // CAIRN_BPF_TARGET_H_
