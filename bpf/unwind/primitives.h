#ifndef CAIRN_BPF_UNWIND_PRIMITIVES_H_
#define CAIRN_BPF_UNWIND_PRIMITIVES_H_

// What the walker asks of its surroundings. Whoever includes the walker defines
// these: BPF with helpers and maps, userspace over a copy of the stack.

#include <stdbool.h>

#include "cairn/layout.h"
#include "cairn/rule.h"
#include "cairn/stop_reason.h"
#include "cairn/walk.h"

struct cairn_walk_env;

// Reads the stack at `address`, a multiple of 8.
CAIRN_INLINE bool cairn_read_word(struct cairn_walk_env* env, uint64_t address,
                                  uint64_t* word);

// Reads 8 bytes of code at any address.
CAIRN_INLINE bool cairn_read_code(struct cairn_walk_env* env, uint64_t address,
                                  uint64_t* bytes);

// Null if the rule is not known here.
CAIRN_INLINE const struct cairn_rule* cairn_find_rule(
    struct cairn_walk_env* env, uint64_t address);

// What a step returns when it has moved to the caller. Any other result is a
// cairn_stop_reason.
#define CAIRN_STEPPED CAIRN_STOP_UNKNOWN

#endif  // CAIRN_BPF_UNWIND_PRIMITIVES_H_
