#ifndef CAIRN_INCLUDE_CAIRN_RECORD_H_
#define CAIRN_INCLUDE_CAIRN_RECORD_H_

// What BPF writes to the ring buffer. Each record starts with its kind.

#include "cairn/layout.h"
#include "cairn/runtime.h"
#include "cairn/walk.h"

enum cairn_record_kind {
  CAIRN_RECORD_CPU_SAMPLE = 1,   // cairn_sample
  CAIRN_RECORD_CALL = 2,         // cairn_sample
  CAIRN_RECORD_WAIT = 3,         // cairn_sample
  CAIRN_RECORD_WAIT_STACK = 4,   // cairn_sample, though it counts as none
  CAIRN_RECORD_PAUSED_WALK = 5,  // cairn_paused_walk
  CAIRN_RECORD_STACK_PAGE = 6,   // cairn_stack_page
  CAIRN_RECORD_DEFINITION = 7,   // cairn_definition
  CAIRN_RECORD_WAKER = 8,        // cairn_sample, though it counts as none
  CAIRN_RECORD_ALLOCATION = 9,   // cairn_sample
};

#define CAIRN_NAME_SIZE 16
#define CAIRN_MAX_KERNEL_FRAMES 127

struct cairn_sample_head {
  uint8_t kind;
  uint8_t stop_reason;
  uint16_t user_frames;
  uint16_t kernel_frames;
  uint16_t payload_size;
  uint64_t time_ns;  // CLOCK_MONOTONIC
  uint64_t weight;
  // Differs between processes that share a PID, and changes at exec.
  uint64_t address_space;
  uint64_t cgroup;  // 0 unless the settings ask for it.
  uint32_t pid;     // Both as the recorder's PID namespace numbers them.
  uint32_t tid;
  uint16_t cpu;
  uint16_t runtime_words;  // The size of its cairn_runtime_stack, if any.
  // cairn_process_bucket.epoch when the walk began.
  uint32_t rule_epoch;
  // Differs from that of an earlier sample if the process's mappings may have
  // changed since. 0 if the kernel keeps nothing that tells.
  uint64_t mapping_stamp;
  char process_name[CAIRN_NAME_SIZE];
  char thread_name[CAIRN_NAME_SIZE];
};
CAIRN_ASSERT_SIZE(cairn_sample_head, 96);
CAIRN_ASSERT_OFFSET(cairn_sample_head, kind, 0);
CAIRN_ASSERT_OFFSET(cairn_sample_head, stop_reason, 1);
CAIRN_ASSERT_OFFSET(cairn_sample_head, user_frames, 2);
CAIRN_ASSERT_OFFSET(cairn_sample_head, kernel_frames, 4);
CAIRN_ASSERT_OFFSET(cairn_sample_head, payload_size, 6);
CAIRN_ASSERT_OFFSET(cairn_sample_head, time_ns, 8);
CAIRN_ASSERT_OFFSET(cairn_sample_head, weight, 16);
CAIRN_ASSERT_OFFSET(cairn_sample_head, address_space, 24);
CAIRN_ASSERT_OFFSET(cairn_sample_head, cgroup, 32);
CAIRN_ASSERT_OFFSET(cairn_sample_head, pid, 40);
CAIRN_ASSERT_OFFSET(cairn_sample_head, tid, 44);
CAIRN_ASSERT_OFFSET(cairn_sample_head, cpu, 48);
CAIRN_ASSERT_OFFSET(cairn_sample_head, runtime_words, 50);
CAIRN_ASSERT_OFFSET(cairn_sample_head, rule_epoch, 52);
CAIRN_ASSERT_OFFSET(cairn_sample_head, mapping_stamp, 56);
CAIRN_ASSERT_OFFSET(cairn_sample_head, process_name, 64);
CAIRN_ASSERT_OFFSET(cairn_sample_head, thread_name, 80);

// Only the frames in use are sent: the user's, a runtime's and the kernel's,
// each leaf first. The payload follows them.
struct cairn_sample {
  struct cairn_sample_head head;
  uint64_t frames[1];
};
CAIRN_ASSERT_OFFSET(cairn_sample, frames, 96);

// Where the word `index` of the frames is, or the payload after that many.
CAIRN_INLINE uint64_t cairn_frame_offset(uint64_t index) {
  return offsetof(struct cairn_sample, frames) + index * sizeof(uint64_t);
}

CAIRN_INLINE uint64_t cairn_payload_offset(const struct cairn_sample_head* h) {
  return cairn_frame_offset((uint64_t)h->user_frames + h->runtime_words +
                            h->kernel_frames);
}

CAIRN_INLINE uint64_t cairn_sample_size(const struct cairn_sample_head* h) {
  return cairn_payload_offset(h) + ((h->payload_size + 7ULL) & ~7ULL);
}

// A walk that BPF has no rule to go on with. The pages of the stack follow,
// and then the thread's sample with the frames so far. Pages are records of
// their own so that they go straight from the task into the ring, and so that
// a page that was never touched costs nothing.
struct cairn_paused_walk {
  uint8_t kind;
  uint8_t padding[3];
  uint32_t tid;
  uint64_t time_ns;  // When its sample was begun.
  struct cairn_walk walk;
};
CAIRN_ASSERT_SIZE(cairn_paused_walk, 872);
CAIRN_ASSERT_OFFSET(cairn_paused_walk, tid, 4);
CAIRN_ASSERT_OFFSET(cairn_paused_walk, time_ns, 8);
CAIRN_ASSERT_OFFSET(cairn_paused_walk, walk, 16);

#define CAIRN_MAX_COPIED_PAGES 128

struct cairn_stack_page {
  uint8_t kind;
  uint8_t padding[3];
  uint32_t tid;
  uint64_t address;
  uint8_t bytes[CAIRN_PAGE_SIZE];
};
CAIRN_ASSERT_SIZE(cairn_stack_page, 4112);
CAIRN_ASSERT_OFFSET(cairn_stack_page, tid, 4);
CAIRN_ASSERT_OFFSET(cairn_stack_page, address, 8);
CAIRN_ASSERT_OFFSET(cairn_stack_page, bytes, 16);

#endif  // CAIRN_INCLUDE_CAIRN_RECORD_H_
