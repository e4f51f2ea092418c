#ifndef CAIRN_BPF_RUNTIMES_PHP_STATE_H_
#define CAIRN_BPF_RUNTIMES_PHP_STATE_H_

#include "bpf/runtimes/php/layout.h"

// Indexes of cairn_runtime_place.addresses.
enum php_global {
  PHP_CURRENT_FRAME,
  PHP_REQUEST_TIME,
};

#define PHP_KEPT_DELEGATORS 64

struct php_walk {
  struct cairn_php_layout layout;
  uint64_t frame;  // The next to take.
  // A hash of the process and the time at which its request began; or 0.
  uint64_t request;
  uint8_t is_leaf;
  uint8_t has_left_fiber;
  // The frames of generators that wait in `yield from`, outermost first. It is
  // a ring, which keeps the innermost.
  uint32_t delegator_count;   // That are left.
  uint32_t delegators_taken;  // Since it was filled.
  uint64_t outermost_generator;
  uint64_t generator;
  uint64_t delegators[PHP_KEPT_DELEGATORS];
};

#endif  // CAIRN_BPF_RUNTIMES_PHP_STATE_H_
