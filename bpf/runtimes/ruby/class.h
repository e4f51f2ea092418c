#ifndef CAIRN_BPF_RUNTIMES_RUBY_CLASS_H_
#define CAIRN_BPF_RUNTIMES_RUBY_CLASS_H_

// The name of the class or module that owns a method.

#include "bpf/runtimes/ruby/objects.h"

#define RUBY_SEARCHED_VARIABLES 64
// An st_table_entry is a hash, a key and a value. A deleted one keeps the last
// two.
#define RUBY_ENTRY_SIZE 24
#define RUBY_DELETED_HASH (~0ULL)
// "__classp", with which no variable of a program can begin.
#define RUBY_NAME_VARIABLE 0x707373616c635f5fULL

CAIRN_INLINE bool ruby_is_name_variable(struct cairn_runtime_walk* walk,
                                        uint64_t id) {
  return ruby_find_string(walk, ruby_spelling(walk, id)) &&
         cairn_peek(walk, walk->found.address) == RUBY_NAME_VARIABLE;
}

struct ruby_variables {
  struct cairn_runtime_walk* walk;
  uint64_t values;
  uint64_t shapes;
};

static long ruby_try_entry(uint32_t turn, struct ruby_variables* variables) {
  struct cairn_runtime_walk* walk = variables->walk;
  const uint64_t value = variables->values + (uint64_t)RUBY_ENTRY_SIZE * turn;
  if (turn >= walk->ruby.cursor) return 1;
  if (cairn_peek(walk, value - 16) == RUBY_DELETED_HASH ||
      !ruby_is_name_variable(walk, cairn_peek(walk, value - 8))) {
    return 0;
  }
  walk->ruby.result = cairn_peek(walk, value);
  return 1;
}

// A shape adds one variable to those of its parent.
static long ruby_try_shape(uint32_t turn, struct ruby_variables* variables) {
  (void)turn;
  struct cairn_runtime_walk* walk = variables->walk;
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  const uint64_t shape =
      variables->shapes + walk->ruby.cursor * layout->shape_size;
  const uint32_t count = cairn_peek(walk, shape + layout->shape_count);
  if (count == 0) return 1;
  walk->ruby.cursor = (uint32_t)cairn_peek(walk, shape + layout->shape_parent);
  if (!ruby_is_name_variable(walk,
                             cairn_peek(walk, shape + layout->shape_name))) {
    return 0;
  }
  walk->ruby.result = cairn_peek(walk, variables->values + 8ULL * (count - 1));
  return 1;
}

// The list of shapes begins with the root, and the VM points at both.
CAIRN_INLINE uint64_t ruby_shapes(struct cairn_runtime_walk* walk) {
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  const uint64_t vm = cairn_peek(walk, walk->ruby.thread + layout->thread_vm);
  const uint64_t* words = walk->object;
  cairn_copy_memory(walk, walk->object, 5 * 8, vm + layout->vm_shapes);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (words[i] == words[i + 1]) return words[i];
  }
  return 0;
}

// Up to 3.2, where the value of a class's first variable is.
CAIRN_INLINE uint64_t ruby_first_variable(struct cairn_runtime_walk* walk,
                                          uint64_t owner) {
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  if (layout->vm_shapes != 0)
    return cairn_peek(walk, owner + layout->class_variables);
  const uint64_t extension = cairn_peek(walk, owner + layout->class_extension);
  const uint64_t table = cairn_peek(walk, extension + layout->class_variables);
  if (table == 0) return 0;
  walk->ruby.cursor = cairn_peek(walk, table + layout->table_size);
  return cairn_peek(walk, table + layout->table_entries) + RUBY_ENTRY_SIZE - 8;
}

// A string, or anything else if it has no name.
CAIRN_INLINE uint64_t ruby_class_name(struct cairn_runtime_walk* walk,
                                      uint64_t owner, uint64_t flags) {
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  if (layout->class_name != 0)
    return cairn_peek(walk, owner + layout->class_name);
  if (!ruby_find_symbols(walk)) return 0;
  struct ruby_variables variables = {walk, ruby_first_variable(walk, owner), 0};
  walk->ruby.result = 0;
  if (variables.values == 0) return 0;
  if (layout->vm_shapes == 0) {
    CAIRN_LOOP(RUBY_SEARCHED_VARIABLES, ruby_try_entry, &variables);
  } else {
    variables.shapes = ruby_shapes(walk);
    walk->ruby.cursor = flags >> 32;
    CAIRN_LOOP(RUBY_SEARCHED_VARIABLES, ruby_try_shape, &variables);
  }
  return walk->ruby.result;
}

// Points the definition's owner at a class's name, if that has one. A singleton
// class goes by its one instance, if that is a class or module too.
CAIRN_ROUTINE int ruby_find_owner(struct cairn_runtime_walk* walk,
                                  uint64_t owner) {
  if (!walk) return false;
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  uint64_t flags = ruby_flags(walk, owner);
  if ((flags & RUBY_TYPE_MASK) == RUBY_CLASS &&
      flags & layout->singleton_flag) {
    const uint64_t instance = cairn_peek(
        walk, layout->class_instance != 0 ? owner + layout->class_instance
                                          : ruby_first_variable(walk, owner));
    flags = ruby_flags(walk, instance);
    if (flags == 0 || cairn_peek(walk, instance + RUBY_CLASS_FIELD) != owner)
      return false;
    walk->definition.traits = RUBY_CLASS_METHOD;
    owner = instance;
  }
  const uint64_t type = flags & RUBY_TYPE_MASK;
  if ((type != RUBY_CLASS && type != RUBY_MODULE) ||
      !ruby_find_string(walk, ruby_class_name(walk, owner, flags))) {
    return false;
  }
  walk->sources[CAIRN_OWNER] = walk->found;
  return true;
}

#endif  // CAIRN_BPF_RUNTIMES_RUBY_CLASS_H_
