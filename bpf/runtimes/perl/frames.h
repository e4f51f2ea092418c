#ifndef CAIRN_BPF_RUNTIMES_PERL_FRAMES_H_
#define CAIRN_BPF_RUNTIMES_PERL_FRAMES_H_

// Follows Perl's contexts, as caller() does. They lie in arrays, which form a
// list: native code that calls Perl often starts a new one. A context that has
// no op to return to has its own native call of the interpreter's loop.

#include "bpf/runtimes/perl/layouts.h"
#include "bpf/runtimes/perl/sub.h"

// The largest stack of values that is taken for one, in bytes.
#define PERL_LARGEST_STACK (1ULL << 36)

CAIRN_INLINE void perl_choose_layout(struct cairn_runtime_walk* walk,
                                     uint64_t variant) {
  CAIRN_OPAQUE(variant);
  if (variant < CAIRN_PERL_LAYOUTS) {
    walk->perl.layout = cairn_perl_layouts[variant];
  }
}

// Whether walk->object may be an interpreter.
CAIRN_INLINE bool perl_has_stack(const struct cairn_runtime_walk* walk,
                                 const struct cairn_perl_layout* layout) {
  const uint64_t start = cairn_field(walk->object, layout->stack_start);
  const uint64_t size = cairn_field(walk->object, layout->stack_end) - start;
  return size - 8 < PERL_LARGEST_STACK &&
         cairn_field(walk->object, layout->stack_top) - start <= size &&
         cairn_may_be_pointer(cairn_field(walk->object, layout->stack_info));
}

// One that is not running must not hide another runtime of the same thread.
CAIRN_INLINE bool perl_is_running(int32_t top, uint64_t outer_info) {
  return top >= 0 || outer_info != 0;
}

CAIRN_ROUTINE int perl_fits_layout(struct cairn_runtime_walk* walk,
                                   uint64_t interpreter, uint64_t variant) {
  if (!walk) return false;
  perl_choose_layout(walk, variant);
  const struct cairn_perl_layout* layout = &walk->perl.layout;
  const uint64_t info = cairn_field(walk->object, layout->stack_info);
  walk->place.variant = variant;
  return (int32_t)cairn_peek(walk, interpreter + layout->start_result) == -1 &&
         cairn_peek(walk, info + layout->info_stack) ==
             cairn_field(walk->object, layout->stack) &&
         perl_is_running((int32_t)cairn_peek(walk, info + layout->info_top),
                         cairn_peek(walk, info + layout->info_previous));
}

CAIRN_ROUTINE int perl_recognize(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
#pragma unroll
  for (uint64_t variant = 0; variant < CAIRN_PERL_LAYOUTS; ++variant) {
    if (perl_has_stack(walk, &cairn_perl_layouts[variant]) &&
        perl_fits_layout(walk, walk->opened.address, variant)) {
      return true;
    }
  }
  return false;
}

CAIRN_ROUTINE int perl_enter_stack(struct cairn_runtime_walk* walk,
                                   uint64_t info) {
  if (!walk) return false;
  struct perl_walk* perl = &walk->perl;
  const struct cairn_perl_layout* layout = &perl->layout;
  if (!cairn_may_be_pointer(info) ||
      !cairn_copy_memory(walk, walk->object, layout->info_top_call + 4, info)) {
    return false;
  }
  perl->contexts = cairn_field(walk->object, layout->info_contexts);
  perl->outer_info = cairn_field(walk->object, layout->info_previous);
  perl->top = (int32_t)cairn_field(walk->object, layout->info_top);
  perl->next_call = (int32_t)cairn_field(walk->object, layout->info_top_call);
  return true;
}

CAIRN_ROUTINE int perl_begin(struct cairn_runtime_walk* walk,
                             uint64_t interpreter) {
  if (!walk) return false;
  struct perl_walk* perl = &walk->perl;
  const struct cairn_perl_layout* layout = &perl->layout;
  perl_choose_layout(walk, walk->place.variant);
  if (!cairn_copy_memory(walk, walk->object, layout->stack_info + 8,
                         interpreter)) {
    return false;
  }
  perl->interpreter = interpreter;
  perl->statement = cairn_field(walk->object, layout->statement);
  perl->return_op = 0;
  perl->has_left_eval = perl->is_done = false;
  // A new thread counts on from its parent, at the addresses of one that ended.
  const uint32_t sequence = cairn_peek(walk, interpreter + layout->sequence);
  perl->era = cairn_mix_two(walk->place.process, interpreter,
                            (uint64_t)walk->thread_id << 32 | sequence);
  return perl_enter_stack(walk,
                          cairn_field(walk->object, layout->stack_info)) &&
         perl_is_running(perl->top, perl->outer_info);
}

CAIRN_INLINE bool perl_take_frame(struct cairn_runtime_walk* walk, int kind,
                                  uint64_t sub) {
  walk->has_frame = cairn_recall_frame(walk, perl_site(walk, sub + kind)) ||
                    perl_read_frame(walk, kind, sub);
  return walk->has_frame;
}

// Returns a cairn_runtime_outcome.
CAIRN_INLINE int perl_leave_stack(struct cairn_runtime_walk* walk) {
  struct perl_walk* perl = &walk->perl;
  const struct cairn_perl_layout* layout = &perl->layout;
  walk->frame.anchor = CAIRN_ANCHOR_NOT_KNOWN;
  if (perl->outer_info != 0) {
    return !cairn_is_in_cycle(walk, perl->outer_info) &&
                   perl_enter_stack(walk, perl->outer_info)
               ? CAIRN_RUNTIME_WALKING
               : CAIRN_RUNTIME_BROKEN;
  }
  // The program is a block. It is not there for BEGIN, END or another thread.
  if (perl->is_done || perl->top < 0 ||
      !cairn_view_down_from(walk, perl->contexts, 8) ||
      (cairn_viewed(walk, perl->contexts) & layout->context_mask) !=
          layout->is_block) {
    return CAIRN_RUNTIME_WHOLE;
  }
  perl->is_done = true;
  perl_take_frame(walk, PERL_PROGRAM, 0);
  return CAIRN_RUNTIME_WALKING;
}

// The last call in a pattern's code has no op to return to, and yet no loop of
// its own.
CAIRN_INLINE bool perl_is_called_by_pattern(struct cairn_runtime_walk* walk) {
  const struct perl_walk* perl = &walk->perl;
  const struct cairn_perl_layout* layout = &perl->layout;
  if (perl->next_call < 0) return false;
  const uint8_t flags = cairn_peek(
      walk, perl->contexts + (uint64_t)perl->next_call * layout->context_size);
  return (flags & layout->context_mask) == layout->is_sub &&
         flags & (layout->pattern_flag | layout->repeat_flag);
}

// Returns a cairn_runtime_outcome.
CAIRN_INLINE int perl_step(struct cairn_runtime_walk* walk) {
  struct perl_walk* perl = &walk->perl;
  const struct cairn_perl_layout* layout = &perl->layout;
  const int32_t index = perl->next_call;
  if (index < 0) return perl_leave_stack(walk);
  const uint64_t at = perl->contexts + (uint64_t)index * layout->context_size;
  if (!cairn_view_down_from(walk, at, layout->context_size))
    return CAIRN_RUNTIME_BROKEN;
  perl->next_call = (int32_t)cairn_viewed(walk, at + layout->context_previous);
  const bool is_leaf = walk->stack.frame_count == 0;
  if (perl->next_call >= index) return CAIRN_RUNTIME_BROKEN;
  const uint8_t flags = cairn_viewed(walk, at);
  const uint8_t type = flags & layout->context_mask;
  int kind = PERL_SUB;
  uint64_t sub = 0;
  if (type == layout->is_eval) {
    // A block is no function, although caller() lists it.
    if (flags & layout->block_eval_flag) return CAIRN_RUNTIME_WALKING;
    kind = flags & layout->string_eval_flag ? PERL_EVALUATED_STRING
                                            : PERL_REQUIRED_FILE;
  } else if (type == layout->is_sub || type == layout->is_format) {
    // Code in a pattern has a second context for the sub that it is in.
    if (flags & layout->repeat_flag) return CAIRN_RUNTIME_WALKING;
    sub = cairn_viewed(walk,
                       at + (type == layout->is_sub ? layout->context_sub
                                                    : layout->context_format));
  } else {
    return cairn_leave_out(walk, is_leaf);
  }
  const bool is_taken = perl_take_frame(walk, kind, sub);
  perl->has_left_eval |= kind != PERL_SUB;
  const uint64_t return_op = cairn_viewed(walk, at + layout->context_return);
  const uint64_t statement = cairn_viewed(walk, at + layout->context_statement);
  if (is_taken && return_op == 0 && !perl_is_called_by_pattern(walk))
    walk->frame.anchor = CAIRN_ANCHOR_NOT_KNOWN;
  // The compiler has one statement for all files, which tells of the innermost.
  // An outer file is where the BEGIN block is that it waits for.
  if (statement != perl->interpreter + layout->compiling ||
      !perl->has_left_eval) {
    perl->statement = statement;
    perl->return_op = return_op;
  }
  return is_taken ? CAIRN_RUNTIME_WALKING : cairn_leave_out(walk, is_leaf);
}

#endif  // CAIRN_BPF_RUNTIMES_PERL_FRAMES_H_
