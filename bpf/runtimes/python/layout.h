#ifndef CAIRN_BPF_RUNTIMES_PYTHON_LAYOUT_H_
#define CAIRN_BPF_RUNTIMES_PYTHON_LAYOUT_H_

#include "cairn/layout.h"

// Where one version of CPython keeps what the walker reads, in bytes from the
// start of each struct. A field that the version lacks is 0. The numbers are
// the same on every 64-bit architecture.
struct cairn_python_layout {
  uint8_t minor_version;
  uint8_t is_free_threaded;

  // PyThreadState. In 3.11 and 3.12, `thread_frame` leads to a _PyCFrame.
  uint8_t thread_id;
  uint8_t thread_frame;

  // _PyCFrame, which each native call of the interpreter has on its stack.
  uint8_t cframe_frame;
  uint8_t cframe_previous;

  // PyFrameObject up to 3.10, and _PyInterpreterFrame later.
  uint8_t frame_head_size;  // It ends before the locals.
  uint8_t frame_code;
  uint8_t frame_previous;
  uint8_t frame_position;
  uint8_t frame_is_entry;
  uint8_t frame_owner;
  uint8_t frame_bytecode_index;
  uint8_t frame_generator;
  uint8_t frame_is_running;
  // Values of `frame_owner`.
  uint8_t generator_owner;
  uint8_t least_entry_owner;

  // PyCodeObject.
  uint8_t code_size;
  uint8_t code_name;
  uint8_t code_file;
  uint8_t code_first_line;
  uint8_t code_lines;
  uint8_t code_version;
  uint8_t code_first_traceable;
  uint8_t code_bytecode_copies;
  uint8_t code_bytecode;
  uint8_t copies_entries;  // Of _PyCodeArray.

  uint8_t object_type;
  uint8_t object_length;  // Of a string, bytes or code object.
  uint8_t type_flags;
  uint8_t type_size;
  uint8_t bytes_data;
  uint8_t ascii_data;
  uint8_t unicode_data;
  uint8_t string_state;
  // Bits of the string's state.
  uint8_t kind_shift;
  uint8_t compact_shift;
  uint8_t ascii_shift;

  uint16_t frame_object_size;  // Up to 3.10.
};
CAIRN_ASSERT_SIZE(cairn_python_layout, 40);

#endif  // CAIRN_BPF_RUNTIMES_PYTHON_LAYOUT_H_
