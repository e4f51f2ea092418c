// Prints a cairn_php_layout for the PHP headers that it is built with.

// clang-format off
#include <php.h>
#include <SAPI.h>
#include <zend_generators.h>
// clang-format on

#include "print_layout.h"

int main(void) {
  PRINT("    {.minor_version = %d,\n", PHP_MINOR_VERSION);
  OFFSET(current_frame, zend_executor_globals, current_execute_data);
  OFFSET_AFTER(request_time, sapi_globals_struct, global_request_time,
               sizeof(zend_stat_t), "CAIRN_ARCH_STAT_SIZE");

  OFFSET(frame_opcode, zend_execute_data, opline);
  OFFSET(frame_function, zend_execute_data, func);
  OFFSET(frame_this, zend_execute_data, This.value);
  OFFSET(frame_flags, zend_execute_data, This.u1.type_info);
  OFFSET(frame_previous, zend_execute_data, prev_execute_data);

  OFFSET(function_flags, zend_function, common.fn_flags);
  OFFSET(function_name, zend_function, common.function_name);
  OFFSET(function_class, zend_function, common.scope);
  OFFSET(function_opcode_count, zend_op_array, last);
  OFFSET(function_opcodes, zend_op_array, opcodes);
  OFFSET(function_file, zend_op_array, filename);
  OFFSET(function_first_line, zend_op_array, line_start);
  OFFSET(function_code, zend_internal_function, handler);
  FIELD(opcode_size, sizeof(zend_op));
  OFFSET(opcode_line, zend_op, lineno);
  OFFSET(class_name, zend_class_entry, name);

  OFFSET(generator_frame, zend_generator, execute_data);
  OFFSET(generator_delegate, zend_generator, node.parent);
  OFFSET(generator_placeholder, zend_generator, execute_fake);

  OFFSET(string_type, zend_string, gc.u.type_info);
  OFFSET(string_length, zend_string, len);
  OFFSET(string_data, zend_string, val);

  FIELD(built_in_type, ZEND_INTERNAL_FUNCTION);
  FIELD(user_type, ZEND_USER_FUNCTION);
  FIELD(eval_type, ZEND_EVAL_CODE);
  FIELD(is_string, IS_STRING);
  FIELD(type_mask, GC_TYPE_MASK | GC_INFO_MASK);
  FIELD(entry_flag, ZEND_CALL_TOP);
  FIELD(generator_flag, ZEND_CALL_GENERATOR);
  FIELD(short_lived_flags, ZEND_ACC_CLOSURE | ZEND_ACC_CALL_VIA_TRAMPOLINE);
  PRINT("    },\n");
}
