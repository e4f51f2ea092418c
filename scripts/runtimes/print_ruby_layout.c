// Prints a cairn_ruby_layout for the headers of Ruby 3.MINOR.

#if MINOR >= 3
// clang-format off
#include "vm_core.h"
#include "internal/class.h"
#include "iseq.h"
// clang-format on
#endif

#include "print_layout.h"

typedef struct rb_iseq_constant_body body_t;

static void print_stack(void) {
  OFFSET(context_stack, rb_execution_context_t, vm_stack);
  OFFSET(context_stack_words, rb_execution_context_t, vm_stack_size);
  OFFSET(context_frame, rb_execution_context_t, cfp);
  OFFSET(context_thread, rb_execution_context_t, thread_ptr);
  OFFSET(thread_object, rb_thread_t, self);
  OFFSET(thread_vm, rb_thread_t, vm);
  OFFSET(thread_context, rb_thread_t, ec);
  FIELD(frame_size, sizeof(rb_control_frame_t));
  OFFSET(frame_pc, rb_control_frame_t, pc);
  OFFSET(frame_sp, rb_control_frame_t, sp);
  OFFSET(frame_code, rb_control_frame_t, iseq);
  OFFSET(frame_scope, rb_control_frame_t, ep);
  FIELD(kind_mask, VM_FRAME_MAGIC_MASK);
  FIELD(is_method, VM_FRAME_MAGIC_METHOD);
  FIELD(is_block, VM_FRAME_MAGIC_BLOCK);
  FIELD(is_eval, VM_FRAME_MAGIC_EVAL);
  FIELD(is_rescue, VM_FRAME_MAGIC_RESCUE);
  FIELD(is_c_method, VM_FRAME_MAGIC_CFUNC);
  FIELD(is_c_block, VM_FRAME_MAGIC_IFUNC);
  FIELD(is_dummy, VM_FRAME_MAGIC_DUMMY);
  FIELD(entry_flag, VM_FRAME_FLAG_FINISH);
  FIELD(outermost_flag, VM_ENV_FLAG_LOCAL);
  FIELD(merges_rescue, MINOR >= 4);
}

static void print_code(void) {
  OFFSET(code_body, rb_iseq_t, body);
  OFFSET(body_words, body_t, iseq_size);
  OFFSET(body_instructions, body_t, iseq_encoded);
  OFFSET(body_file, body_t, location.pathobj);
  OFFSET(body_label, body_t, location.label);
  OFFSET(body_first_line, body_t, location.first_lineno);
  FIELD(first_line_shift, sizeof(((body_t*)0)->location.first_lineno) == 8);
  OFFSET(body_lines, body_t, insns_info.body);
  OFFSET(body_line_count, body_t, insns_info.size);
  OFFSET(body_line_index, body_t, insns_info.succ_index_table);
  OFFSET(body_parent, body_t, parent_iseq);
  OFFSET(body_outermost, body_t, local_iseq);
  FIELD(line_size, sizeof(struct iseq_insn_info_entry));
  OFFSET(method_definition, rb_method_entry_t, def);
  OFFSET(method_owner, rb_method_entry_t, owner);
  OFFSET(definition_code, rb_method_definition_t, body.iseq.iseqptr);
  _Static_assert(offsetof(rb_method_definition_t, body.iseq.iseqptr) ==
                     offsetof(rb_method_definition_t, body.cfunc.func),
                 "");
  OFFSET(definition_name, rb_method_definition_t, original_id);
  OFFSET(definition_serial, rb_method_definition_t, method_serial);
  OFFSET(variables_method, struct vm_svar, cref_or_me);
  FIELD(memo_mask, IMEMO_MASK << FL_USHIFT | T_MASK);
  FIELD(is_code, imemo_iseq << FL_USHIFT | T_IMEMO);
  FIELD(is_method_entry, imemo_ment << FL_USHIFT | T_IMEMO);
  FIELD(is_variables, imemo_svar << FL_USHIFT | T_IMEMO);
}

static void print_objects(void) {
  OFFSET(data_type, struct RTypedData, type);
#if MINOR >= 3
  OFFSET(string_length, struct RString, len);
#else
  OFFSET(string_length, struct RString, as.heap.len);
#endif
  OFFSET(string_pointer, struct RString, as.heap.ptr);
  OFFSET(string_inside, struct RString, as.embed.ary);
#if MINOR == 1
  FIELD(string_length_mask, RSTRING_EMBED_LEN_MASK);
#endif
  FIELD(string_outside_flag, RSTRING_NOEMBED);
  FIELD(string_constant_flag, FL_USER18);  // STR_NOFREE, in string.c.
  OFFSET(array_pointer, struct RArray, as.heap.ptr);
  OFFSET(array_inside, struct RArray, as.ary);
  FIELD(array_inside_flag, RARRAY_EMBED_FLAG);
  FIELD(singleton_flag, FL_SINGLETON);
  FIELD(last_operator, tLAST_OP_ID);
  FIELD(name_shift, RUBY_ID_SCOPE_SHIFT);
}

static void print_class(void) {
#if MINOR == 1
  OFFSET(class_extension, struct RClass, ptr);
  OFFSET(class_variables, rb_classext_t, iv_tbl);
  OFFSET(table_entries, st_table, entries);
  OFFSET(table_size, st_table, entries_bound);
#elif MINOR == 2
  FIELD(class_variables,
        sizeof(struct RClass) + offsetof(rb_classext_t, iv_ptr));
  OFFSET(vm_shapes, rb_vm_t, shape_list);
  FIELD(shape_size, sizeof(rb_shape_t));
  OFFSET(shape_name, rb_shape_t, edge_name);
  OFFSET(shape_count, rb_shape_t, next_iv_index);
  OFFSET(shape_parent, rb_shape_t, parent_id);
#else
  OFFSET(class_name, struct RClass_and_rb_classext_t, classext.classpath);
  OFFSET(class_instance, struct RClass_and_rb_classext_t,
         classext.as.singleton_class.attached_object);
#endif
}

int main(void) {
  PRINT("    {.minor_version = %d,\n", MINOR);
  print_stack();
  print_code();
  print_objects();
  print_class();
  PRINT("    },\n");
}
