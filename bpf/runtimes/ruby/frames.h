#ifndef CAIRN_BPF_RUNTIMES_RUBY_FRAMES_H_
#define CAIRN_BPF_RUNTIMES_RUBY_FRAMES_H_

// Follows the array of control frames, which grows down from the end of a
// thread's VM stack. Their scopes grow up from its start, unless a closure has
// moved one to the heap. A frame that native code has called is flagged, and
// has its own native call of vm_exec.

#include "bpf/runtimes/ruby/code.h"
#include "bpf/runtimes/ruby/layouts.h"

// A scope's flags come after its method entry and its enclosing scope.
#define RUBY_SCOPE_SIZE 24
// The word of rb_objspace that has its phase, among other flags.
#define RUBY_HEAP_FLAGS 16
#define RUBY_DEEPEST_NESTING 256
// The largest VM stack that is taken for one, in words.
#define RUBY_LARGEST_STACK (1 << 28)

CAIRN_INLINE void ruby_choose_layout(struct cairn_runtime_walk* walk,
                                     uint64_t variant) {
  CAIRN_OPAQUE(variant);
  if (variant < CAIRN_RUBY_LAYOUTS) {
    walk->ruby.layout = cairn_ruby_layouts[variant];
  }
}

// The end of the VM stack, if walk->object may be an execution context that has
// more than its root; or 0.
CAIRN_INLINE uint64_t ruby_stack_end(const struct cairn_runtime_walk* walk,
                                     const struct cairn_ruby_layout* layout) {
  const uint64_t start = cairn_field(walk->object, layout->context_stack);
  const uint64_t words = cairn_field(walk->object, layout->context_stack_words);
  const uint64_t frame = cairn_field(walk->object, layout->context_frame);
  return words < RUBY_LARGEST_STACK && frame > start &&
                 frame - start + layout->frame_size < 8 * words &&
                 cairn_may_be_pointer(start)
             ? start + 8 * words
             : 0;
}

CAIRN_ROUTINE int ruby_fits_layout(struct cairn_runtime_walk* walk,
                                   uint64_t context, uint64_t variant) {
  if (!walk) return false;
  ruby_choose_layout(walk, variant);
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  const uint64_t thread = cairn_field(walk->object, layout->context_thread);
  if (!cairn_may_be_pointer(thread) ||
      cairn_peek(walk, thread + layout->thread_context) != context) {
    return false;
  }
  // That the root's stack pointer is in the stack confirms a frame's size.
  const uint64_t start = cairn_field(walk->object, layout->context_stack);
  const uint64_t root = ruby_stack_end(walk, layout) - layout->frame_size;
  if (cairn_peek(walk, root + layout->frame_sp) - start >= root - start)
    return false;
  // The class of the thread's class is a singleton.
  uint64_t object = cairn_peek(walk, thread + layout->thread_object);
  object = cairn_peek(walk, object + RUBY_CLASS_FIELD);
  object = cairn_peek(walk, object + RUBY_CLASS_FIELD);
  walk->place.variant = variant;
  walk->place.addresses[RUBY_COLLECTION_COUNT] = 0;
  return (ruby_flags(walk, object) & layout->singleton_flag) != 0;
}

CAIRN_ROUTINE int ruby_recognize(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
#pragma unroll
  for (uint64_t variant = 0; variant < CAIRN_RUBY_LAYOUTS; ++variant) {
    if (ruby_stack_end(walk, &cairn_ruby_layouts[variant]) != 0 &&
        ruby_fits_layout(walk, walk->opened.address, variant)) {
      return true;
    }
  }
  return false;
}

CAIRN_INLINE uint64_t ruby_era(struct cairn_runtime_walk* walk) {
  uint64_t* addresses = walk->place.addresses;
  if (addresses[RUBY_COLLECTION_COUNT] == 0) {
    struct cairn_taught_place taught;
    if (!cairn_find_taught_place(walk, &taught) ||
        taught.runtime != CAIRN_RUNTIME_RUBY) {
      return 0;
    }
    const uint64_t vm =
        cairn_peek(walk, walk->ruby.thread + walk->ruby.layout.thread_vm);
    const uint64_t heap = cairn_peek(walk, vm + taught.numbers[0]);
    if (!cairn_may_be_pointer(heap)) return 0;
    addresses[RUBY_COLLECTOR_PHASE] = heap + RUBY_HEAP_FLAGS;
    addresses[RUBY_COLLECTION_COUNT] = heap + taught.numbers[1];
  }
  const uint64_t phase = cairn_peek(walk, addresses[RUBY_COLLECTOR_PHASE]);
  return cairn_mix_two(walk->place.process, phase,
                       cairn_peek(walk, addresses[RUBY_COLLECTION_COUNT]));
}

CAIRN_ROUTINE int ruby_begin(struct cairn_runtime_walk* walk,
                             uint64_t context) {
  if (!walk) return false;
  struct ruby_walk* ruby = &walk->ruby;
  const struct cairn_ruby_layout* layout = &ruby->layout;
  ruby_choose_layout(walk, walk->place.variant);
  cairn_copy_memory(walk, walk->object, layout->context_thread + 8, context);
  const uint64_t end = ruby_stack_end(walk, layout);
  ruby->thread = cairn_field(walk->object, layout->context_thread);
  ruby->frame = cairn_field(walk->object, layout->context_frame);
  ruby->first_frame = ruby->frame;
  ruby->root_frame = end - layout->frame_size;
  ruby->frames_size = ruby->call.kind = 0;
  ruby->era = ruby_era(walk);
  return end != 0;
}

// Leaves the scope's three words at the start of walk->object.
CAIRN_INLINE bool ruby_read_scope(struct cairn_runtime_walk* walk,
                                  uint64_t scope) {
  const uint64_t start = scope + 8 - RUBY_SCOPE_SIZE;
  // One that is far from the frames is in the heap, with no other beside it.
  if (walk->ruby.frame - start > (1 << 20)) {
    return cairn_copy_memory(walk, walk->object, RUBY_SCOPE_SIZE, start);
  }
  if (!cairn_view_down_from(walk, start, RUBY_SCOPE_SIZE)) return false;
#pragma unroll
  for (int i = 0; i < RUBY_SCOPE_SIZE / 8; ++i) {
    walk->object[i] = cairn_viewed(walk, start + 8ULL * i);
  }
  return true;
}

// From the scope in walk->object to the one around it.
static long ruby_leave_scope(uint32_t turn, struct cairn_walking* walking) {
  (void)turn;
  struct cairn_runtime_walk* walk = walking->walk;
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  const uint32_t kind = walk->object[2] & layout->kind_mask;
  if (kind != layout->is_block && kind != layout->is_rescue)
    walk->ruby.call.is_part_of_method = false;
  return !ruby_read_scope(walk, walk->object[1] & ~7ULL) ||
         (walk->object[2] & layout->outermost_flag) != 0;
}

CAIRN_ROUTINE int ruby_leave_scopes(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
  struct cairn_walking walking = {walk};
  CAIRN_LOOP(RUBY_DEEPEST_NESTING, ruby_leave_scope, &walking);
  return true;
}

// Fills in the code and pc of ruby.call, and reads the frame's scope.
CAIRN_INLINE bool ruby_read_frame(struct cairn_runtime_walk* walk) {
  struct ruby_walk* ruby = &walk->ruby;
  const struct cairn_ruby_layout* layout = &ruby->layout;
  uint64_t at = ruby->frame - ruby->frames_start;
  if (ruby->frames_size == 0 || at + layout->frame_size > ruby->frames_size) {
    uint64_t size = ruby->root_frame - ruby->frame;
    CAIRN_OPAQUE(size);
    if (size > CAIRN_RUNTIME_BUFFER) size = CAIRN_RUNTIME_BUFFER;
    if (!cairn_copy_memory(walk, ruby->frames, size, ruby->frame)) return false;
    ruby->frames_start = ruby->frame;
    ruby->frames_size = size;
    at = 0;
  }
  ruby->call.pc = cairn_field(ruby->frames, at + layout->frame_pc);
  ruby->call.code = cairn_field(ruby->frames, at + layout->frame_code);
  const uint64_t scope = cairn_field(ruby->frames, at + layout->frame_scope);
  return cairn_may_be_pointer(scope) && ruby_read_scope(walk, scope);
}

// Returns a cairn_runtime_outcome.
CAIRN_INLINE int ruby_step(struct cairn_runtime_walk* walk) {
  struct ruby_walk* ruby = &walk->ruby;
  struct ruby_call* call = &ruby->call;
  const struct cairn_ruby_layout* layout = &ruby->layout;
  if (ruby->frame >= ruby->root_frame) {
    return ruby->frame == ruby->root_frame ? CAIRN_RUNTIME_WHOLE
                                           : CAIRN_RUNTIME_BROKEN;
  }
  const bool is_leaf = ruby->frame == ruby->first_frame;
  const bool is_read = ruby_read_frame(walk);
  ruby->frame += layout->frame_size;
  if (!is_read) return cairn_leave_out(walk, is_leaf);
  const uint64_t flags = walk->object[2];
  const bool is_merged =
      layout->merges_rescue && call->kind == layout->is_rescue;
  call->kind = flags & layout->kind_mask;
  if (call->kind == layout->is_c_block || call->kind == layout->is_dummy)
    return CAIRN_RUNTIME_WALKING;
  call->is_part_of_method = call->has_begun = true;
  if (!(flags & layout->outermost_flag)) ruby_leave_scopes(walk);
  const uint32_t outermost = walk->object[2] & layout->kind_mask;
  const bool is_c_method = call->kind == layout->is_c_method;
  call->method =
      outermost == layout->is_method || is_c_method ? walk->object[0] : 0;
  if (!cairn_recall_frame(walk, ruby_site(walk)) &&
      !(is_c_method ? ruby_read_c_method(walk) : ruby_read_code(walk))) {
    return cairn_leave_out(walk, is_leaf);
  }
  walk->has_frame = !is_merged;
  if (is_c_method) walk->frame.anchor = CAIRN_BUILT_IN_FRAME;
  // A C extension starts up under a frame that is flagged, and never runs.
  if (flags & layout->entry_flag && !is_c_method &&
      (call->has_begun || is_leaf || call->method != 0)) {
    walk->frame.anchor = CAIRN_ANCHOR_NOT_KNOWN;
  }
  return CAIRN_RUNTIME_WALKING;
}

#endif  // CAIRN_BPF_RUNTIMES_RUBY_FRAMES_H_
