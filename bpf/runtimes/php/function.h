#ifndef CAIRN_BPF_RUNTIMES_PHP_FUNCTION_H_
#define CAIRN_BPF_RUNTIMES_PHP_FUNCTION_H_

// A zend_function's key, and the line that a frame is on. Each request frees
// its functions, and the next puts others at their addresses. So a key is a
// hash of the names themselves.

#include "bpf/runtimes/define.h"
#include "bpf/runtimes/sites.h"

enum php_finding {
  PHP_NO_FUNCTION,
  PHP_USER_FUNCTION,
  PHP_BUILT_IN,
  PHP_FIBER_ROOT,
};

// Sets walk->found.
CAIRN_ROUTINE int php_find_string(struct cairn_runtime_walk* walk,
                                  uint64_t address) {
  if (!walk) return false;
  const struct cairn_php_layout* layout = &walk->php.layout;
  if (!cairn_open_string(walk, address, layout->string_data)) return false;
  walk->found.address = address + layout->string_data;
  walk->found.size = cairn_field(walk->object, layout->string_length);
  return (cairn_field(walk->object, layout->string_type) & layout->type_mask) ==
             layout->is_string &&
         walk->found.size < CAIRN_ABSURD_LENGTH;
}

// Of the function in walk->object. Returns whether the key is the final one.
CAIRN_ROUTINE int php_define(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
  const struct cairn_php_layout* layout = &walk->php.layout;
  const uint64_t* function = walk->object;
  const uint64_t name = cairn_field(function, layout->function_name);
  const uint64_t owner = cairn_field(function, layout->function_class);
  uint64_t file = 0;
  cairn_clear_sources(walk);
  if ((uint8_t)function[0] != layout->built_in_type) {
    file = cairn_field(function, layout->function_file);
    walk->definition.first_line =
        (int32_t)cairn_field(function, layout->function_first_line);
  }
  walk->frame.key = 0;
  uint64_t key = cairn_mix(walk->place.process, walk->definition.first_line);
  // A file's own code has no name, and may have its includer's class.
  if (name != 0) {
    if (!php_find_string(walk, name)) return false;
    key = cairn_take_found(walk, CAIRN_NAME, key);
  }
  if (name != 0 && owner != 0) {
    if (!php_find_string(walk, cairn_peek(walk, owner + layout->class_name)))
      return false;
    key = cairn_take_found(walk, CAIRN_OWNER, key);
  }
  const bool has_file = file != 0 && php_find_string(walk, file);
  if (has_file) key = cairn_take_found(walk, CAIRN_FILE, key);
  if (name == 0 && !has_file) return false;
  walk->frame.key = cairn_define(walk, key);
  return walk->frame.key == key && has_file == (file != 0);
}

// Of the function in walk->object, at `opcode`; 0 for none.
CAIRN_INLINE uint32_t php_line(struct cairn_runtime_walk* walk,
                               uint64_t opcode) {
  const struct cairn_php_layout* layout = &walk->php.layout;
  const uint64_t first = cairn_field(walk->object, layout->function_opcodes);
  const uint64_t size =
      (uint64_t)layout->opcode_size *
      (uint32_t)cairn_field(walk->object, layout->function_opcode_count);
  // The interpreter keeps the present opcode in a register, and puts it in the
  // frame only before something that may look there.
  const uint64_t kept = walk->last_saved_register;
  if (walk->php.is_leaf && kept - first < size &&
      (kept - first) % layout->opcode_size == 0) {
    opcode = kept;
  }
  // One that is handling an exception lies elsewhere.
  return opcode - first < size ? cairn_peek(walk, opcode + layout->opcode_line)
                               : 0;
}

CAIRN_INLINE uint64_t php_site(const struct cairn_runtime_walk* walk,
                               uint64_t function, uint64_t opcode) {
  return cairn_mix_two(walk->php.request, function, opcode);
}

// Fills in walk->frame, and returns a php_finding.
CAIRN_ROUTINE int php_read_function(struct cairn_runtime_walk* walk,
                                    uint64_t address, uint64_t opcode) {
  if (!walk) return PHP_NO_FUNCTION;
  const struct cairn_php_layout* layout = &walk->php.layout;
  // A built-in function is shorter, and may end where its mapping does.
  if (!cairn_may_be_pointer(address) ||
      (!cairn_copy_memory(walk, walk->object, layout->function_first_line + 4,
                          address) &&
       !cairn_copy_memory(walk, walk->object, layout->function_code + 8,
                          address))) {
    return PHP_NO_FUNCTION;
  }
  const uint8_t type = walk->object[0];
  const bool has_name = cairn_field(walk->object, layout->function_name) != 0;
  const bool is_built_in = type == layout->built_in_type;
  if (!is_built_in && type != layout->user_type && type != layout->eval_type)
    return PHP_NO_FUNCTION;
  if (is_built_in && !has_name) return PHP_FIBER_ROOT;
  const uint32_t position =
      is_built_in ? cairn_field(walk->object, layout->function_code)
                  : php_line(walk, opcode);
  // A function that has a name stays until its request ends.
  bool lasts = walk->php.request != 0 && has_name &&
               !(cairn_field(walk->object, layout->function_flags) &
                 layout->short_lived_flags);
  const uint64_t anywhere = php_site(walk, address, 1);
  if (!lasts || !cairn_recall_frame(walk, anywhere)) {
    lasts &= php_define(walk) != 0;
    if (lasts) cairn_remember_frame(walk, anywhere);
  }
  walk->frame.position = position;
  if (is_built_in) return PHP_BUILT_IN;
  if (lasts && !walk->php.is_leaf) {
    cairn_remember_frame(walk, php_site(walk, address, opcode));
  }
  return PHP_USER_FUNCTION;
}

#endif  // CAIRN_BPF_RUNTIMES_PHP_FUNCTION_H_
