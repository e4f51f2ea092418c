#ifndef CAIRN_BPF_RUNTIMES_PYTHON_FRAMES_H_
#define CAIRN_BPF_RUNTIMES_PYTHON_FRAMES_H_

// Follows CPython's linked list of frames, and finds where each native call of
// the interpreter began:
//
//   to 3.10     At every frame. Nothing points into the native stack.
//   3.11        At a frame that is flagged. The anchor is the call's _PyCFrame.
//   3.12        At an entry frame, which has no function. The same anchor.
//   from 3.13   At an entry frame, which lies on the native stack itself.

#include "bpf/runtimes/python/code.h"
#include "bpf/runtimes/python/thread.h"

// No more than this lies between the interpreter's _PyCFrame and the stack
// pointer, while the interpreter's loop is the leaf.
#define PYTHON_LARGEST_LOOP_FRAME 512

// Makes the _PyCFrame at `address` the present one, and returns its frame.
CAIRN_INLINE bool python_enter_cframe(struct cairn_runtime_walk* walk,
                                      uint64_t address, uint64_t* frame) {
  struct python_walk* python = &walk->python;
  if (!cairn_copy_memory(walk, walk->object, 3 * 8, address)) return false;
  python->cframe = address;
  python->outer_cframe =
      cairn_field(walk->object, python->layout.cframe_previous);
  *frame = cairn_field(walk->object, python->layout.cframe_frame);
  return true;
}

// False if `pointer` is not this thread's state.
CAIRN_ROUTINE int python_begin(struct cairn_runtime_walk* walk,
                               uint64_t pointer) {
  if (!walk) return false;
  struct python_walk* python = &walk->python;
  python_choose_layout(walk, walk->place.variant);
  if (!cairn_copy_memory(walk, walk->object, PYTHON_THREAD_HEAD, pointer) ||
      !python_is_own_thread(walk, &python->layout)) {
    return false;
  }
  python->frame = cairn_field(walk->object, python->layout.thread_frame);
  python->last_frame = python->frame;
  python->group_is_open = python->may_be_entering = false;
  if (python->layout.cframe_previous != 0 &&
      python_enter_cframe(walk, python->frame, &python->frame)) {
    python->last_frame = python->frame;
    python->group_is_open = python->may_be_entering =
        python->cframe - walk->stack_pointer < PYTHON_LARGEST_LOOP_FRAME;
  }
#pragma unroll
  for (int i = 0; i < PYTHON_RECENT; ++i) {
    // No object has an odd address, and a forged pointer may well be null.
    python->code_addresses[i] = python->file_addresses[i] = 1;
  }
  return true;
}

// The fields of a frame that the walk uses.
struct python_frame {
  uint64_t type;
  uint64_t code;
  uint64_t previous;
  uint64_t position;
  uint32_t bytecode_index;
  uint8_t owner;
  bool is_suspended;
  bool is_entry;
};

// From 3.11 a caller's frame mostly lies just below its callee's, so that one
// read brings many.
CAIRN_INLINE bool python_read_frame(struct cairn_runtime_walk* walk,
                                    uint64_t address,
                                    struct python_frame* frame) {
  const struct cairn_python_layout* layout = &walk->python.layout;
  const uint64_t size = layout->frame_head_size;
  const uint64_t* buffer = walk->object;
  uint64_t at = 0;
  if (cairn_is_in_view(walk, address, size) ||
      (layout->code_bytecode != 0 &&
       walk->python.last_frame - address < CAIRN_RUNTIME_BUFFER)) {
    if (!cairn_view_down_from(walk, address, size)) return false;
    buffer = walk->window;
    at = address - walk->window_start;
  } else if (!cairn_copy_memory(walk, walk->object, size, address)) {
    return false;
  }
  frame->type = cairn_field(buffer, at + layout->object_type);
  frame->code = python_untagged(cairn_field(buffer, at + layout->frame_code));
  frame->previous = cairn_field(buffer, at + layout->frame_previous);
  frame->position = cairn_field(buffer, at + layout->frame_position);
  frame->bytecode_index =
      cairn_field(buffer, at + layout->frame_bytecode_index);
  frame->owner = cairn_field(buffer, at + layout->frame_owner);
  frame->is_suspended =
      cairn_field(buffer, at + layout->frame_generator) != 0 &&
      (uint8_t)cairn_field(buffer, at + layout->frame_is_running) == 0;
  frame->is_entry = cairn_field(buffer, at + layout->frame_is_entry) & 1;
  return true;
}

// Where the _PyCFrames form a list too, the two lists must agree.
CAIRN_ROUTINE int python_end_group(struct cairn_runtime_walk* walk,
                                   uint64_t entry_frame) {
  if (!walk) return false;
  struct python_walk* python = &walk->python;
  uint64_t anchor = entry_frame;
  if (python->layout.cframe_previous != 0) {
    anchor = python->cframe;
    const uint64_t outer = python->outer_cframe;
    uint64_t caller = 0;
    if (!python_enter_cframe(walk, outer, &caller) || caller != python->frame) {
      python->cframe = anchor;
      python->outer_cframe = outer;
      return false;
    }
  }
  python->group_is_open = python->may_be_entering = false;
  walk->frame.anchor = cairn_anchor_at(anchor);
  return true;
}

// Sets the position from an instruction's address. As in the interpreter's own
// tracebacks, a frame that has not begun to run is left out.
CAIRN_INLINE bool python_place_in_code(struct cairn_runtime_walk* walk,
                                       const struct python_frame* frame,
                                       const struct python_code* code) {
  const struct cairn_python_layout* layout = &walk->python.layout;
  uint64_t bytecode = frame->code + layout->code_bytecode;
  // Without a GIL, each thread specializes its own copy.
  if (layout->frame_bytecode_index != 0 && frame->bytecode_index != 0) {
    bytecode = cairn_peek(walk, code->bytecode_copies + layout->copies_entries +
                                    8ULL * frame->bytecode_index);
  }
  const int64_t position = (int64_t)(frame->position - bytecode);
  walk->frame.position = position;
  walk->has_frame = position >= code->first_traceable ||
                    frame->owner == layout->generator_owner;
  return position >= -2 && position <= code->bytecode_size;
}

// False if the chain is broken here.
CAIRN_INLINE bool python_take_frame(struct cairn_runtime_walk* walk) {
  struct python_walk* python = &walk->python;
  const struct cairn_python_layout* layout = &python->layout;
  const uint64_t address = python->frame;
  struct python_frame frame;
  if (!cairn_may_be_pointer(address) || cairn_is_in_cycle(walk, address) ||
      !python_read_frame(walk, address, &frame)) {
    return false;
  }
  python->frame = frame.previous;
  if (layout->least_entry_owner != 0 &&
      frame.owner >= layout->least_entry_owner) {
    return python_end_group(walk, address);
  }
  python->last_frame = address;

  const uint64_t index = python_recent_index(frame.code);
  if (python->code_addresses[index] != frame.code &&
      !python_read_code(walk, frame.code)) {
    return false;
  }
  walk->frame.key = python->codes[index].key;
  if (layout->frame_object_size != 0) {
    // 3.10 counts instructions, and earlier versions bytes.
    walk->frame.position = frame.position << (layout->minor_version == 10);
    // throw() links in generators that are not running, and so have no loop.
    if (!frame.is_suspended || walk->stack.frame_count == 0) {
      walk->frame.anchor = CAIRN_ANCHOR_NOT_KNOWN;
    }
    walk->has_frame = true;
    return frame.type == walk->place.addresses[PYTHON_FRAME];
  }
  python->group_is_open = true;
  if (!python_place_in_code(walk, &frame, &python->codes[index])) return false;
  // throw() links in generators that are not running, with their old flag.
  return layout->frame_is_entry == 0 || !frame.is_entry ||
         python_end_group(walk, address) ||
         frame.owner == layout->generator_owner;
}

// 3.11 and 3.12 show a new _PyCFrame before they have filled it in. Its
// function has not begun then, so the true stack is that of the one before.
CAIRN_INLINE bool python_start_from_caller(struct cairn_runtime_walk* walk) {
  struct python_walk* python = &walk->python;
  if (!python->may_be_entering) return false;
  python->group_is_open = python->may_be_entering = false;
  walk->has_frame = false;
  walk->stack.frame_count = 0;
  walk->stack.was_mended = true;
  walk->steps = walk->earlier_frame = 0;
  return python_enter_cframe(walk, python->outer_cframe, &python->frame) &&
         python->frame != 0;
}

// Returns a cairn_runtime_outcome.
CAIRN_INLINE int python_step(struct cairn_runtime_walk* walk) {
  if (walk->python.frame == 0 && !walk->python.group_is_open) {
    return CAIRN_RUNTIME_WHOLE;
  }
  return python_take_frame(walk) || python_start_from_caller(walk)
             ? CAIRN_RUNTIME_WALKING
             : CAIRN_RUNTIME_BROKEN;
}

#endif  // CAIRN_BPF_RUNTIMES_PYTHON_FRAMES_H_
