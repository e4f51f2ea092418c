#ifndef CAIRN_BPF_TRACE_ARGUMENTS_H_
#define CAIRN_BPF_TRACE_ARGUMENTS_H_

// Copying a call's registers, and the memory that its plan names.

#include "bpf/state.h"
#include "cairn/call_payload.h"
#include "registers.h"

struct argument_copy {
  struct cairn_call_payload* payload;
  const struct cairn_call_plan* plan;
};

// No helper both stops at a NUL and waits for a page. So where the one that
// stops fails, the other brings in the string's first page, and then its next.
// Some kernels return 0, not 1, for an empty string.
CAIRN_INLINE bool copy_string(uint8_t* to, uint64_t size, const uint8_t* from) {
  uint8_t byte = 0;
  return bpf_probe_read_user_str(to, size, from) >= 0 ||
         (bpf_copy_from_user(&byte, 1, from) == 0 &&
          (bpf_probe_read_user_str(to, size, from) >= 0 ||
           (bpf_copy_from_user(&byte, 1, from + size - 1) == 0 &&
            bpf_probe_read_user_str(to, size, from) >= 0)));
}

static long copy_one_read(uint32_t index, const struct argument_copy* copy) {
  const uint64_t place = index % CAIRN_CALL_MAX_READS;
  const struct cairn_call_read* read = &copy->plan->reads[place];
  uint64_t address_at = read->address_at;
  uint64_t to = read->to;
  uint64_t size = read->size;
  barrier_var(address_at);
  barrier_var(to);
  barrier_var(size);
  if (address_at > sizeof(*copy->payload) || to > sizeof(*copy->payload) ||
      size > CAIRN_CALL_MAX_READ_BYTES) {
    return 1;
  }
  uint8_t* bytes = (uint8_t*)copy->payload;
  // A pointer in a packed struct is not aligned.
  uint64_t address = 0;
  bpf_probe_read_kernel(&address, sizeof(address), bytes + address_at);
  const uint8_t* from = (const uint8_t*)(address + read->displacement);
  if (read->is_string ? copy_string(bytes + to, size, from)
                      : bpf_copy_from_user(bytes + to, size, from) == 0) {
    copy->payload->reads_done |= 1ULL << place;
  }
  return 0;
}

CAIRN_INLINE void copy_arguments(struct cairn_call_payload* payload,
                                 const struct cairn_call_plan* plan,
                                 const struct cairn_walk* entry) {
  CAIRN_ASSERT(sizeof(entry->registers) >= sizeof(payload->registers));
  __builtin_memcpy(payload->registers, entry->registers,
                   sizeof(payload->registers));
  payload->registers[CAIRN_ARCH_FP] = entry->fp;
  payload->registers[CAIRN_ARCH_SP] = entry->sp;
  payload->reads_done = 0;
  struct argument_copy copy = {payload, plan};
  bpf_loop(plan->read_count, copy_one_read, &copy, 0);
}

#endif  // CAIRN_BPF_TRACE_ARGUMENTS_H_
