#ifndef CAIRN_BPF_RUNTIMES_PYTHON_STATE_H_
#define CAIRN_BPF_RUNTIMES_PYTHON_STATE_H_

#include "bpf/runtimes/python/layout.h"

// Indexes of cairn_runtime_place.addresses.
enum python_type {
  PYTHON_CODE,
  PYTHON_STRING,
  PYTHON_BYTES,
  PYTHON_FRAME,
};

// What a walk has read of a code object.
struct python_code {
  uint64_t key;
  uint64_t bytecode_copies;
  uint32_t bytecode_size;
  uint32_t first_traceable;
};

#define PYTHON_RECENT_BITS 4
#define PYTHON_RECENT (1 << PYTHON_RECENT_BITS)

struct python_walk {
  struct cairn_python_layout layout;
  uint64_t frame;  // The next to take.
  uint64_t last_frame;
  // The _PyCFrame of the present group, and the one before it.
  uint64_t cframe;
  uint64_t outer_cframe;
  uint8_t group_is_open;
  uint8_t may_be_entering;
  uint8_t character_shift;  // Of the string that was found last.

  // Objects cannot change during one walk, so each is read once. Between walks
  // nothing is kept, since an address may by then hold another object.
  uint64_t code_addresses[PYTHON_RECENT];
  uint64_t file_addresses[PYTHON_RECENT];
  struct python_code codes[PYTHON_RECENT];
  uint64_t file_hashes[PYTHON_RECENT];
};

#endif  // CAIRN_BPF_RUNTIMES_PYTHON_STATE_H_
