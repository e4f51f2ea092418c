#ifndef CAIRN_BPF_RUNTIMES_PYTHON_THREAD_H_
#define CAIRN_BPF_RUNTIMES_PYTHON_THREAD_H_

// Telling whether a pointer leads to this thread's PyThreadState, and of which
// version, with no help from symbols.

#include "bpf/runtimes/python/layouts.h"
#include "bpf/runtimes/walk.h"
#include "thread_storage.h"

// It covers thread_id in every layout.
#define PYTHON_THREAD_HEAD 192

// Bits of tp_flags, which the stable ABI has fixed.
#define PYTHON_HEAP_TYPE (1 << 9)
#define PYTHON_BYTES_TYPE (1 << 27)
#define PYTHON_STRING_TYPE (1 << 28)

// From 3.14 the low bits of a frame's pointer to its code are a tag.
CAIRN_INLINE uint64_t python_untagged(uint64_t reference) {
  return reference & ~7ULL;
}

// Of the thread state in walk->object.
CAIRN_INLINE bool python_is_own_thread(
    const struct cairn_runtime_walk* walk,
    const struct cairn_python_layout* layout) {
  return walk->thread_pointer - cairn_field(walk->object, layout->thread_id) <=
         CAIRN_ARCH_LARGEST_PTHREAD;
}

CAIRN_INLINE void python_choose_layout(struct cairn_runtime_walk* walk,
                                       uint64_t variant) {
  CAIRN_OPAQUE(variant);
  if (variant < CAIRN_PYTHON_LAYOUTS) {
    walk->python.layout = cairn_python_layouts[variant];
  }
}

// The type of `object` if that is built in, has `flag`, and has `size` unless
// that is 0. A type's name would say more, but lies in a page of the file that
// a forked process may not have touched.
CAIRN_INLINE uint64_t python_type_like(struct cairn_runtime_walk* walk,
                                       uint64_t object, uint64_t flag,
                                       uint64_t size) {
  if (!cairn_may_be_pointer(object)) return 0;
  const struct cairn_python_layout* layout = &walk->python.layout;
  const uint64_t type = cairn_peek(walk, object + layout->object_type);
  if (!cairn_may_be_pointer(type) ||
      (size != 0 && cairn_peek(walk, type + layout->type_size) != size)) {
    return 0;
  }
  const uint64_t flags = cairn_peek(walk, type + layout->type_flags);
  return (flags &
          (PYTHON_HEAP_TYPE | PYTHON_BYTES_TYPE | PYTHON_STRING_TYPE)) == flag
             ? type
             : 0;
}

// Whether the thread state in walk->object leads to a code object by this
// layout. If so, it has filled in walk->place.
CAIRN_ROUTINE int python_fits_layout(struct cairn_runtime_walk* walk,
                                     uint64_t variant) {
  if (!walk) return false;
  python_choose_layout(walk, variant);
  const struct cairn_python_layout* layout = &walk->python.layout;
  uint64_t frame = cairn_field(walk->object, layout->thread_frame);
  if (!cairn_may_be_pointer(frame)) return false;
  if (layout->cframe_previous != 0) {
    frame = cairn_peek(walk, frame + layout->cframe_frame);
  }
  if (layout->least_entry_owner != 0 &&
      (uint8_t)cairn_peek(walk, frame + layout->frame_owner) >=
          layout->least_entry_owner) {
    frame = cairn_peek(walk, frame + layout->frame_previous);
  }
  uint64_t* types = walk->place.addresses;
  if (layout->frame_object_size != 0) {
    types[PYTHON_FRAME] =
        python_type_like(walk, frame, 0, layout->frame_object_size);
    if (types[PYTHON_FRAME] == 0) return false;
  }
  const uint64_t code =
      python_untagged(cairn_peek(walk, frame + layout->frame_code));
  types[PYTHON_CODE] = python_type_like(walk, code, 0, layout->code_size);
  if (types[PYTHON_CODE] == 0) return false;
  types[PYTHON_STRING] = python_type_like(
      walk, cairn_peek(walk, code + layout->code_file), PYTHON_STRING_TYPE, 0);
  types[PYTHON_BYTES] = python_type_like(
      walk, cairn_peek(walk, code + layout->code_lines), PYTHON_BYTES_TYPE, 0);
  walk->place.variant = variant;
  return types[PYTHON_STRING] != 0 && types[PYTHON_BYTES] != 0;
}

CAIRN_ROUTINE int python_recognize(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
#pragma unroll
  for (uint64_t variant = 0; variant < CAIRN_PYTHON_LAYOUTS; ++variant) {
    if (python_is_own_thread(walk, &cairn_python_layouts[variant]) &&
        python_fits_layout(walk, variant)) {
      return true;
    }
  }
  return false;
}

#endif  // CAIRN_BPF_RUNTIMES_PYTHON_THREAD_H_
