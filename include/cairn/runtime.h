#ifndef CAIRN_INCLUDE_CAIRN_RUNTIME_H_
#define CAIRN_INCLUDE_CAIRN_RUNTIME_H_

// What BPF and userspace share about language runtimes; see docs/runtimes.md.

#include "cairn/layout.h"
#include "cairn/runtime_list.h"

#define CAIRN_RUNTIME_ID(name, Name, NAME) CAIRN_RUNTIME_##NAME,
enum cairn_runtime_id { CAIRN_RUNTIME_NONE, CAIRN_RUNTIMES(CAIRN_RUNTIME_ID) };

enum cairn_runtime_outcome {
  CAIRN_RUNTIME_WALKING = 0,
  // No runtime was found in this thread. Userspace may stop the searching.
  CAIRN_RUNTIME_NOT_FOUND = 1,
  CAIRN_RUNTIME_WHOLE = 2,
  CAIRN_RUNTIME_TRUNCATED = 3,
  // The chain of frames was half built or corrupt, so none of it is sent.
  CAIRN_RUNTIME_BROKEN = 4,
  // The native walk found the frames. They are cairn_vm_frames, and no stack
  // pointers follow.
  CAIRN_RUNTIME_IN_VM = 5,
};

// In a sample, this is followed by its frames, leaf first. If there are any,
// the low half of each native frame's stack pointer comes after those.
struct cairn_runtime_stack {
  uint8_t runtime;
  uint8_t variant;  // The runtime's own number for its version and build.
  uint8_t outcome;
  uint8_t was_mended;  // A half-built frame at the leaf was left out.
  uint32_t frame_count;
  uint64_t code_mark;  // See cairn_runtime_tables.
};
CAIRN_ASSERT_SIZE(cairn_runtime_stack, 16);
CAIRN_ASSERT_OFFSET(cairn_runtime_stack, frame_count, 4);
CAIRN_ASSERT_OFFSET(cairn_runtime_stack, code_mark, 8);

// One native frame, the interpreter's loop, runs a group of frames. The group's
// outermost frame has its anchor: an address inside that native frame.
#define CAIRN_GROUP_GOES_ON 0
#define CAIRN_ANCHOR_NOT_KNOWN 1
// The frame has started a fiber, and its native frames are not in the sample.
#define CAIRN_ANCHOR_ON_OTHER_STACK 4
// The group goes on. The frame is of a function that is written in C, and its
// position is the low half of that function's address.
#define CAIRN_BUILT_IN_FRAME 8

CAIRN_INLINE uint32_t cairn_anchor_at(uint64_t address) {
  return (uint32_t)address | 2;
}

struct cairn_runtime_frame {
  uint64_t key;  // Of its function's definition; 0 if that could not be read.
  uint32_t position;  // In the function's bytecode, or its line.
  uint32_t anchor;
};
CAIRN_ASSERT_SIZE(cairn_runtime_frame, 16);
CAIRN_ASSERT_OFFSET(cairn_runtime_frame, position, 8);
CAIRN_ASSERT_OFFSET(cairn_runtime_frame, anchor, 12);

CAIRN_INLINE uint64_t cairn_runtime_words(uint64_t runtime_frames,
                                          uint64_t native_frames) {
  return 2 + 2 * runtime_frames + (native_frames + 1) / 2;
}

#define CAIRN_LONGEST_NAME 1024
#define CAIRN_LONGEST_LINE_TABLE (28 << 10)

// The parts of a definition. A runtime leaves those empty that it lacks.
enum cairn_source {
  CAIRN_OWNER,  // The function's class or package.
  CAIRN_NAME,
  CAIRN_FILE,
  CAIRN_LINES,
  CAIRN_SOURCES,
};

struct cairn_definition_part {
  uint16_t size;
  uint8_t character_size;
  uint8_t is_cut;  // The original is longer, or could not be read.
};
CAIRN_ASSERT_SIZE(cairn_definition_part, 4);

// A record that comes ahead of the first sample with its key. The bytes of its
// parts follow, in order and with no gap. One with no key only asks userspace
// to bring in the page of `absent_name`.
struct cairn_definition {
  uint8_t kind;
  uint8_t runtime;
  uint8_t variant;
  uint8_t traits;  // Up to the runtime.
  uint32_t pid;
  uint64_t address_space;  // See cairn_sample_head.
  uint64_t key;
  int32_t first_line;
  struct cairn_definition_part parts[CAIRN_SOURCES];
  uint32_t padding;
  uint64_t absent_name;
};
CAIRN_ASSERT_SIZE(cairn_definition, 56);
CAIRN_ASSERT_OFFSET(cairn_definition, pid, 4);
CAIRN_ASSERT_OFFSET(cairn_definition, address_space, 8);
CAIRN_ASSERT_OFFSET(cairn_definition, key, 16);
CAIRN_ASSERT_OFFSET(cairn_definition, first_line, 24);
CAIRN_ASSERT_OFFSET(cairn_definition, parts, 28);
CAIRN_ASSERT_OFFSET(cairn_definition, absent_name, 48);

// What only an interpreter's binary tells, so that userspace must teach it.
struct cairn_taught_place {
  uint64_t seal;
  uint64_t numbers[2];
  uint8_t runtime;
  uint8_t variant;
  // The numbers are the addresses of variables, and the first points at the
  // state. Otherwise a search finds that, and they are up to the runtime.
  uint8_t has_globals;
  uint8_t padding[5];
};
CAIRN_ASSERT_SIZE(cairn_taught_place, 32);

// It shows whom a place is for, and that it has been read whole.
CAIRN_INLINE uint64_t cairn_seal_place(const struct cairn_taught_place* place,
                                       uint64_t whose) {
  return whose ^ place->numbers[0] ^ place->numbers[1] << 16 ^
         (uint64_t)place->variant << 56 ^ place->runtime;
}

// Tells one program from another by what both its file and the kernel know: how
// far its code and its data end from the start of its code.
CAIRN_INLINE uint64_t cairn_program_shape(uint64_t code_end,
                                          uint64_t data_end) {
  return (code_end << 32 ^ data_end) * 0x9e3779b97f4a7c15ULL;
}

// See bpf/runtimes/sites.h.
struct cairn_site {
  uint64_t check;
  uint64_t key;
  uint64_t note;
  uint64_t padding;
};
CAIRN_ASSERT_SIZE(cairn_site, 32);

#define CAIRN_SITE_BITS 13
#define CAIRN_TAUGHT_PROGRAMS 64
#define CAIRN_TAUGHT_PROCESSES 1024
#define CAIRN_NATIVE_MARKS 4096
#define CAIRN_KEY_BUCKETS 8192
#define CAIRN_KEYS_PER_BUCKET 4

// Both sides write this in place. An entry is one word or is sealed, so that it
// cannot be taken half written. Each is written again if it gets lost.
struct cairn_runtime_tables {
  // By PID, the code marks of processes that are not to be searched. A mark
  // stands for an address space and the amount of code in it, so one that loads
  // a library is searched again.
  uint64_t native_marks[CAIRN_NATIVE_MARKS];
  // The keys whose definitions userspace has.
  uint64_t defined_keys[CAIRN_KEY_BUCKETS][CAIRN_KEYS_PER_BUCKET];
  // By shape, counting from the start of the code, for all processes of a
  // program. One that has its interpreter in a library is taught by PID.
  struct cairn_taught_place programs[CAIRN_TAUGHT_PROGRAMS];
  struct cairn_taught_place processes[CAIRN_TAUGHT_PROCESSES];
  struct cairn_site sites[1 << CAIRN_SITE_BITS];  // BPF's alone.
};
CAIRN_ASSERT_SIZE(cairn_runtime_tables, 591872);
CAIRN_ASSERT_OFFSET(cairn_runtime_tables, defined_keys, 32768);

CAIRN_INLINE uint64_t cairn_program_slot(uint64_t shape) {
  return (shape >> 32) % CAIRN_TAUGHT_PROGRAMS;
}

CAIRN_INLINE uint64_t cairn_key_bucket(uint64_t key) {
  return (key >> 32) % CAIRN_KEY_BUCKETS;
}

#endif  // CAIRN_INCLUDE_CAIRN_RUNTIME_H_
