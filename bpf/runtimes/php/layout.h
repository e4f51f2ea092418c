#ifndef CAIRN_BPF_RUNTIMES_PHP_LAYOUT_H_
#define CAIRN_BPF_RUNTIMES_PHP_LAYOUT_H_

#include "cairn/layout.h"
#include "thread_storage.h"

// Where one version of PHP 8 keeps what the walker reads, in bytes from the
// start of each struct.
struct cairn_php_layout {
  uint16_t minor_version;
  uint16_t current_frame;  // Of executor_globals.
  uint16_t request_time;   // Of sapi_globals.

  // zend_execute_data.
  uint8_t frame_opcode;
  uint8_t frame_function;
  uint8_t frame_this;
  uint8_t frame_flags;
  uint8_t frame_previous;  // The last of these.

  // zend_function, which begins with its type.
  uint8_t function_flags;
  uint8_t function_name;
  uint8_t function_class;
  uint8_t function_opcode_count;
  uint8_t function_opcodes;
  uint8_t function_file;
  uint8_t function_first_line;  // The last of these.
  uint8_t function_code;        // Of a built-in one.
  uint8_t opcode_size;
  uint8_t opcode_line;
  uint8_t class_name;

  uint8_t generator_frame;
  uint8_t generator_delegate;  // The generator that it yields from.
  uint8_t generator_placeholder;

  uint8_t string_type;
  uint8_t string_length;
  uint8_t string_data;

  // Types of function.
  uint8_t built_in_type;
  uint8_t user_type;
  uint8_t eval_type;

  uint8_t is_string;  // A string's type, under `type_mask`.
  uint32_t type_mask;
  uint32_t entry_flag;  // Of a frame that native code has called.
  uint32_t generator_flag;
  // Of a function that may be freed before its request ends.
  uint32_t short_lived_flags;
};

#endif  // CAIRN_BPF_RUNTIMES_PHP_LAYOUT_H_
