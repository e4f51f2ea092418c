#ifndef CAIRN_BPF_TARGET_NAMES_H_
#define CAIRN_BPF_TARGET_NAMES_H_

// Targets that are chosen by name: a process's, or a cgroup's. Names are
// compared at each sample, so whatever takes one is a target from that moment.
// The functions are global, so that the verifier checks their loops once.

#include "bpf/state.h"

#define MAX_CGROUP_DEPTH 64

__noinline int has_target_name(uint64_t leader_address) {
  const struct task_struct* leader = (const struct task_struct*)leader_address;
  uint64_t name[2];
  bpf_core_read(name, sizeof(name), &leader->comm);
  for (uint32_t i = 0;
       i < CAIRN_MOST_PROCESS_NAMES && i < settings.process_name_count; ++i) {
    const volatile struct cairn_process_name* wanted =
        &settings.process_names[i];
    if ((name[0] & wanted->mask[0]) == wanted->text[0] &&
        (name[1] & wanted->mask[1]) == wanted->text[1]) {
      return 1;
    }
  }
  return 0;
}

enum cgroup_kind { OTHER_CGROUP, SLICE_CGROUP, WANTED_CGROUP };

__noinline int kind_of_cgroup(uint64_t name_address) {
  const char* kernels_name = (const char*)name_address;
  char name[CAIRN_CGROUP_NAME_SIZE];
  const long size = bpf_probe_read_kernel_str(name, sizeof(name), kernels_name);
  uint32_t same = 0;
  while (same < sizeof(name) && same < settings.cgroup_name_size &&
         name[same] == settings.cgroup_name[same]) {
    ++same;
  }
  if (same == settings.cgroup_name_size) return WANTED_CGROUP;

  // Linux 5.10 allows no variable index into the stack, so this reads again.
  const long ending_size = sizeof(".slice") - 1;
  if (size <= ending_size) return OTHER_CGROUP;
  bpf_probe_read_kernel(name, ending_size,
                        kernels_name + size - 1 - ending_size);
  return name[0] == '.' && name[1] == 's' && name[2] == 'l' && name[3] == 'i' &&
                 name[4] == 'c' && name[5] == 'e'
             ? SLICE_CGROUP
             : OTHER_CGROUP;
}

// Whether a cgroup is, or is below, one of the wanted name, from which only
// slices lead up to that name's home. See NamedCgroup.
__noinline int is_in_named_cgroup(uint64_t cgroup_address) {
  if (settings.cgroup_name_size == 0) return 0;
  const struct cgroup* cgroup = (const struct cgroup*)cgroup_address;
  int is_found = 0;
  for (int depth = 0; cgroup && depth < MAX_CGROUP_DEPTH; ++depth) {
    const struct kernfs_node* folder = BPF_CORE_READ(cgroup, kn);
    if (BPF_CORE_READ(folder, id) == settings.cgroup_id) return is_found;
    const int kind = kind_of_cgroup((uint64_t)BPF_CORE_READ(folder, name));
    if (kind != SLICE_CGROUP) is_found = kind == WANTED_CGROUP;
    cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
  }
  return 0;
}

#endif  // CAIRN_BPF_TARGET_NAMES_H_
