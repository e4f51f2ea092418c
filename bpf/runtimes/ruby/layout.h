#ifndef CAIRN_BPF_RUNTIMES_RUBY_LAYOUT_H_
#define CAIRN_BPF_RUNTIMES_RUBY_LAYOUT_H_

#include "cairn/layout.h"

// A bit of cairn_definition.traits: the owner has the method itself, rather
// than its instances.
#define RUBY_CLASS_METHOD 1

// Where one version of Ruby 3 keeps what the walker reads, in bytes from the
// start of each struct. A field that the version lacks is 0.
struct cairn_ruby_layout {
  uint8_t minor_version;

  // rb_execution_context_t, which each thread and fiber has, and rb_thread_t.
  uint8_t context_stack;
  uint8_t context_stack_words;
  uint8_t context_frame;
  uint8_t context_thread;
  uint8_t thread_object;
  uint8_t thread_vm;
  uint8_t thread_context;

  // rb_control_frame_t. Its scope (`ep`) points at a word of flags.
  uint8_t frame_size;
  uint8_t frame_pc;
  uint8_t frame_sp;
  uint8_t frame_code;
  uint8_t frame_scope;
  // The kinds of frame among those flags.
  uint32_t kind_mask;
  uint32_t is_method;
  uint32_t is_block;
  uint32_t is_eval;
  uint32_t is_rescue;
  uint32_t is_c_method;
  uint32_t is_c_block;
  uint32_t is_dummy;
  uint8_t entry_flag;      // Native code has called it.
  uint8_t outermost_flag;  // It is not nested in another scope.
  // Whether a backtrace has a rescue clause in place of the frame around it.
  uint8_t merges_rescue;

  // rb_iseq_t and its body.
  uint8_t code_body;
  uint8_t body_words;
  uint8_t body_instructions;
  uint8_t body_file;
  uint8_t body_label;
  uint8_t body_first_line;
  uint8_t first_line_shift;
  uint8_t body_lines;
  uint8_t body_line_count;
  uint8_t body_line_index;
  uint8_t body_parent;     // The code that it is nested in.
  uint8_t body_outermost;  // The last of these.
  uint8_t line_size;

  // rb_method_entry_t, rb_method_definition_t, and the vm_svar that takes the
  // entry's place once a method has used $~ or $_.
  uint8_t method_definition;
  uint8_t method_owner;
  uint8_t definition_code;  // Or its C function.
  uint8_t definition_name;
  uint8_t definition_serial;
  uint8_t variables_method;
  // The types of those objects, in their first word.
  uint32_t memo_mask;
  uint32_t is_code;
  uint32_t is_method_entry;
  uint32_t is_variables;

  // Other objects, and the flags in their first word.
  uint8_t data_type;
  uint8_t string_length;
  uint8_t string_pointer;
  uint8_t string_inside;
  uint32_t string_length_mask;  // Of one that is inside its object.
  uint32_t string_outside_flag;
  uint32_t string_constant_flag;
  uint8_t array_pointer;
  uint8_t array_inside;
  uint32_t array_inside_flag;
  uint32_t singleton_flag;

  // From a name's ID to its place in the symbol table.
  uint8_t last_operator;
  uint8_t name_shift;

  // A class's name is a hidden variable: in a table in 3.1, and where the
  // class's shape says in 3.2.
  uint8_t class_extension;
  uint8_t class_variables;
  uint8_t table_entries;
  uint8_t table_size;
  uint16_t vm_shapes;  // On x86-64. Where locks are larger, it comes later.
  uint8_t shape_size;
  uint8_t shape_name;
  uint8_t shape_count;
  uint8_t shape_parent;
  // Later it is a field, as is the one instance of a singleton class.
  uint8_t class_name;
  uint8_t class_instance;
};

#endif  // CAIRN_BPF_RUNTIMES_RUBY_LAYOUT_H_
