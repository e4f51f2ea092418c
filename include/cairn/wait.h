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
  uint8_t padding[6];
};
CAIRN_ASSERT_SIZE(cairn_wait, 24);
CAIRN_ASSERT_OFFSET(cairn_wait, start_ns, 0);
CAIRN_ASSERT_OFFSET(cairn_wait, number, 8);
CAIRN_ASSERT_OFFSET(cairn_wait, is_runnable, 16);
CAIRN_ASSERT_OFFSET(cairn_wait, stack_was_sent, 17);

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

// A scan reports a wait that is still going on once this much of it is new.
#define CAIRN_WAIT_PIECE_NS 1000000000

#endif  // CAIRN_INCLUDE_CAIRN_WAIT_H_
