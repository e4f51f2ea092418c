#ifndef CAIRN_BPF_RUNTIMES_PHP_FRAMES_H_
#define CAIRN_BPF_RUNTIMES_PHP_FRAMES_H_

// Follows PHP's linked list of zend_execute_data. A frame that native code has
// called is flagged, and has its own native call of execute_ex.

#include "bpf/runtimes/php/function.h"
#include "bpf/runtimes/php/layouts.h"

// The time to follow them grows with the square of this.
#define PHP_LONGEST_DELEGATION 512

// Its state is in global variables, whose place userspace teaches.
CAIRN_INLINE bool php_recognize(struct cairn_runtime_walk* walk) {
  (void)walk;
  return false;
}

// Whether these bits are a double that counts the seconds since 1970.
CAIRN_INLINE bool php_is_time(uint64_t bits) {
  return (bits >> 52) - (1023 + 30) < 3;
}

CAIRN_ROUTINE int php_begin(struct cairn_runtime_walk* walk, uint64_t frame) {
  if (!walk) return false;
  struct php_walk* php = &walk->php;
  uint64_t variant = walk->place.variant;
  CAIRN_OPAQUE(variant);
  if (variant >= CAIRN_PHP_LAYOUTS) return false;
  php->layout = cairn_php_layouts[variant];
  php->frame = frame;
  // It is 0 until something asks for it, as opcache and $_SERVER do.
  const uint64_t time =
      cairn_peek(walk, walk->place.addresses[PHP_REQUEST_TIME]);
  php->request = php_is_time(time) ? cairn_mix(walk->place.process, time) : 0;
  php->is_leaf = true;
  php->has_left_fiber = false;
  php->delegator_count = php->delegators_taken = 0;
  return true;
}

static long php_add_delegator(uint32_t turn, struct cairn_walking* walking) {
  struct cairn_runtime_walk* walk = walking->walk;
  struct php_walk* php = &walk->php;
  const uint64_t delegate =
      cairn_peek(walk, php->generator + php->layout.generator_delegate);
  if (delegate != 0) {
    php->delegators[turn % PHP_KEPT_DELEGATORS] =
        cairn_peek(walk, php->generator + php->layout.generator_frame);
    php->delegator_count = turn + 1;
  }
  php->generator = delegate;
  return delegate == 0;
}

// One placeholder stands in the list for all generators that yield from the
// running one. It is part of the outermost. This follows up to `most` of them.
CAIRN_ROUTINE int php_find_delegators(struct cairn_runtime_walk* walk,
                                      uint32_t most) {
  if (!walk) return false;
  struct cairn_walking walking = {walk};
  walk->php.generator = walk->php.outermost_generator;
  walk->php.delegator_count = walk->php.delegators_taken = 0;
  CAIRN_LOOP(most, php_add_delegator, &walking);
  return walk->php.generator == 0;
}

// Returns a cairn_runtime_outcome.
CAIRN_INLINE int php_step(struct cairn_runtime_walk* walk) {
  struct php_walk* php = &walk->php;
  const struct cairn_php_layout* layout = &php->layout;
  if (php->delegators_taken == PHP_KEPT_DELEGATORS)
    php_find_delegators(walk, php->delegator_count);
  const bool is_delegator = php->delegator_count != 0;
  uint64_t address = php->frame;
  if (is_delegator) {
    ++php->delegators_taken;
    address = php->delegators[--php->delegator_count % PHP_KEPT_DELEGATORS];
  }
  if (address == 0 && !is_delegator) return CAIRN_RUNTIME_WHOLE;
  if (!cairn_may_be_pointer(address) || cairn_is_in_cycle(walk, address) ||
      !cairn_view_down_from(walk, address, layout->frame_previous + 8)) {
    return CAIRN_RUNTIME_BROKEN;
  }
  const uint64_t function =
      cairn_viewed(walk, address + layout->frame_function);
  const uint64_t opcode = cairn_viewed(walk, address + layout->frame_opcode);
  if (!is_delegator)
    php->frame = cairn_viewed(walk, address + layout->frame_previous);
  if (function == 0) {
    const uint64_t object = cairn_viewed(walk, address + layout->frame_this);
    php->outermost_generator = object;
    return address != object + layout->generator_placeholder ||
                   php_find_delegators(walk, PHP_LONGEST_DELEGATION)
               ? CAIRN_RUNTIME_WALKING
               : CAIRN_RUNTIME_BROKEN;
  }
  const uint32_t flags = cairn_viewed(walk, address + layout->frame_flags);
  // A generator becomes the leaf just before it is linked to its caller.
  if (php->frame == 0 && flags & layout->generator_flag)
    return CAIRN_RUNTIME_BROKEN;
  int finding = PHP_USER_FUNCTION;
  if (php->is_leaf ||
      !cairn_recall_frame(walk, php_site(walk, function, opcode))) {
    finding = php_read_function(walk, function, opcode);
  }
  const bool was_leaf = php->is_leaf;
  php->is_leaf = false;
  if (finding == PHP_FIBER_ROOT) {
    php->has_left_fiber = true;
    return CAIRN_RUNTIME_WALKING;
  }
  // An included file's code is freed just before its frame leaves the list.
  if (finding == PHP_NO_FUNCTION) return cairn_leave_out(walk, was_leaf);
  walk->has_frame = true;
  if (php->has_left_fiber) {
    walk->frame.anchor = CAIRN_ANCHOR_ON_OTHER_STACK;
  } else if (finding == PHP_BUILT_IN) {
    walk->frame.anchor = CAIRN_BUILT_IN_FRAME;
  } else if (!is_delegator && flags & layout->entry_flag) {
    walk->frame.anchor = CAIRN_ANCHOR_NOT_KNOWN;
  }
  return CAIRN_RUNTIME_WALKING;
}

#endif  // CAIRN_BPF_RUNTIMES_PHP_FRAMES_H_
