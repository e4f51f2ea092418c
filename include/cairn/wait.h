#ifndef CAIRN_INCLUDE_CAIRN_WAIT_H_
#define CAIRN_INCLUDE_CAIRN_WAIT_H_

// What BPF and userspace share about time off the CPU.

#include "cairn/layout.h"
#include "cairn/walk.h"

// The payload of a CAIRN_RECORD_WAIT or CAIRN_RECORD_WAIT_STACK. The head's
// time is when the record was made: the thread had not run again by then.
struct cairn_wait {
  uint64_t start_ns;
  // Rises with each of the thread's context switches.
  uint64_t number;
  uint8_t is_runnable;
  // The user stack came in a CAIRN_RECORD_WAIT_STACK of the same number.
  uint8_t stack_was_sent;
  uint8_t goes_on;  // A scan reports it, and it has not ended.
  uint8_t padding[5];
};
CAIRN_ASSERT_SIZE(cairn_wait, 24);
CAIRN_ASSERT_OFFSET(cairn_wait, start_ns, 0);
CAIRN_ASSERT_OFFSET(cairn_wait, number, 8);
CAIRN_ASSERT_OFFSET(cairn_wait, is_runnable, 16);
CAIRN_ASSERT_OFFSET(cairn_wait, stack_was_sent, 17);
CAIRN_ASSERT_OFFSET(cairn_wait, goes_on, 18);

// The number of a thread's wait for its very first turn.
#define CAIRN_FIRST_WAIT 1

// The longer payload of a CAIRN_RECORD_WAIT_STACK that has no frames, and asks
// userspace to read them from the sleeping thread.
struct cairn_sleeper {
  struct cairn_wait wait;
  struct cairn_walk walk;
  uint64_t thread_pointer;
};
CAIRN_ASSERT_SIZE(cairn_sleeper, 888);
CAIRN_ASSERT_OFFSET(cairn_sleeper, walk, 24);
CAIRN_ASSERT_OFFSET(cairn_sleeper, thread_pointer, 880);

// Userspace writes this in place. Waits are followed from the moment that the
// programs are attached, and reported only between start and stop.
struct cairn_wait_control {
  uint64_t start_ns;  // Both are UINT64_MAX until they have come.
  uint64_t stop_ns;
  uint64_t threshold_ns;
};
CAIRN_ASSERT_SIZE(cairn_wait_control, 24);
CAIRN_ASSERT_OFFSET(cairn_wait_control, start_ns, 0);
CAIRN_ASSERT_OFFSET(cairn_wait_control, stop_ns, 8);
CAIRN_ASSERT_OFFSET(cairn_wait_control, threshold_ns, 16);

enum cairn_waker {
  CAIRN_WAKER_TASK,
  // The records of these two say nothing of the task that was running.
  CAIRN_WAKER_INTERRUPT,
  CAIRN_WAKER_HIDDEN,  // It is outside the recorder's PID namespace.
};

// The payload of a CAIRN_RECORD_WAKER, which is a sample of the waker. It comes
// ahead of the last records of the wait that it ends.
struct cairn_wakeup {
  uint64_t number;  // Of that wait.
  uint32_t tid;     // Of the thread that is woken.
  uint32_t waker;   // A cairn_waker.
};
CAIRN_ASSERT_SIZE(cairn_wakeup, 16);
CAIRN_ASSERT_OFFSET(cairn_wakeup, tid, 8);
CAIRN_ASSERT_OFFSET(cairn_wakeup, waker, 12);

struct cairn_kernel_code {
  uint64_t start;
  uint64_t size;
};
CAIRN_ASSERT_SIZE(cairn_kernel_code, 16);

#define CAIRN_MOST_INTERRUPT_ENTRIES 64

// The kernel's functions by which BPF makes sense of a waker's stack.
struct cairn_waker_landmarks {
  struct cairn_kernel_code wake_up;  // Frames below it are the tracepoint's.
  struct cairn_kernel_code backlog;  // Receives what a local device has sent.
  struct cairn_kernel_code transmit;
  // Frames above one of these are the interrupted task's.
  struct cairn_kernel_code interrupt_entries[CAIRN_MOST_INTERRUPT_ENTRIES];
  uint64_t interrupt_entry_count;
};
CAIRN_ASSERT_SIZE(cairn_waker_landmarks, 1080);

// A scan reports a wait that is still going on once this much of it is new.
#define CAIRN_WAIT_PIECE_NS 1000000000

#endif  // CAIRN_INCLUDE_CAIRN_WAIT_H_
