#ifndef CAIRN_BPF_RUNTIMES_PERL_LAYOUT_H_
#define CAIRN_BPF_RUNTIMES_PERL_LAYOUT_H_

#include "cairn/layout.h"
#include "thread_storage.h"

// Where one version of Perl 5 with threads keeps what the walker reads, in
// bytes from the start of each struct.
struct cairn_perl_layout {
  uint8_t minor_version;

  // struct interpreter.
  uint8_t stack_top;
  uint8_t stack_start;
  uint8_t stack_end;
  uint8_t statement;
  uint8_t stack;
  uint8_t stack_info;
  uint16_t start_result;  // Always -1.
  uint16_t main_root;
  uint16_t eval_root;
  uint16_t compiling;  // A statement that is where the compiler is.
  uint16_t sequence;   // It goes up whenever code is compiled.

  // PERL_SI, which has one stack of contexts.
  uint8_t info_stack;
  uint8_t info_contexts;
  uint8_t info_previous;
  uint8_t info_top;
  uint8_t info_top_call;

  // PERL_CONTEXT, which begins with its type. Those of calls form a list.
  uint8_t context_size;
  uint8_t context_statement;  // The caller's.
  uint8_t context_return;
  uint8_t context_previous;
  uint8_t context_sub;
  uint8_t context_format;
  // Its types, and flags beside them.
  uint8_t context_mask;
  uint8_t is_block;
  uint8_t is_sub;
  uint8_t is_format;
  uint8_t is_eval;
  uint8_t string_eval_flag;
  uint8_t block_eval_flag;
  uint8_t pattern_flag;
  uint8_t repeat_flag;

  // OP, and the COP that begins a statement.
  uint8_t op_next;
  uint8_t op_sibling;  // The parent, for the last child.
  uint8_t op_former_type;
  uint8_t op_bits;
  uint8_t op_first_child;
  uint8_t op_line;
  uint8_t op_file;
  uint8_t op_sequence;
  // An op follows a slot's head, which says how far into its slab it is.
  uint8_t slot_size;
  uint8_t slot_distance;
  int8_t slab_head;  // How far before the place that this counts from.
  // The types of op are numbered anew in each release, but this distance holds.
  uint8_t statement_to_scope;
  // The parts of `op_bits`.
  uint32_t op_type_mask;
  uint32_t in_slab_flag;
  uint32_t sibling_flag;
  uint32_t children_flag;

  // SV, which begins with a pointer to its body, and the types in its flags.
  uint8_t value_flags;
  uint8_t value_array;
  uint8_t code_type;
  uint8_t format_type;
  uint8_t glob_type;
  uint8_t hash_type;
  // Their bodies.
  uint8_t code_package;
  uint8_t code_root;
  uint8_t code_glob;
  uint8_t code_file;
  uint8_t code_flags;
  uint8_t glob_name;
  uint8_t glob_package;
  uint8_t hash_last_bucket;
  uint8_t hash_extra;  // 0 where that follows the buckets.
  uint8_t extra_name;
  uint8_t extra_name_count;
  // HEK, which holds a name.
  uint8_t key_length;
  uint8_t key_data;

  uint32_t has_extra_flag;  // Of a hash.
  // Of `code_flags`.
  uint32_t anonymous_flag;
  uint32_t own_glob_flag;  // It is anonymous, or has been given another name.
  uint32_t no_glob_flag;   // Its name is in the glob's place.
  uint32_t lexical_flag;
};

#endif  // CAIRN_BPF_RUNTIMES_PERL_LAYOUT_H_
