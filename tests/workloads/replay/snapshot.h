#ifndef CAIRN_TESTS_WORKLOADS_REPLAY_SNAPSHOT_H_
#define CAIRN_TESTS_WORKLOADS_REPLAY_SNAPSHOT_H_

#include <stdint.h>

// Each library exports a function `hop`, which calls the next step.
struct step {
  void (*call)(const struct step* next);
};

// The stack's bytes follow it, and then the text of /proc/self/maps.
struct snapshot_head {
  uint64_t pc;
  uint64_t sp;
  uint64_t fp;
  uint64_t stack_start;
  uint64_t stack_size;
  uint64_t maps_size;
};

#endif  // CAIRN_TESTS_WORKLOADS_REPLAY_SNAPSHOT_H_
