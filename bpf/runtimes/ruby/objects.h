#ifndef CAIRN_BPF_RUNTIMES_RUBY_OBJECTS_H_
#define CAIRN_BPF_RUNTIMES_RUBY_OBJECTS_H_

// Ruby's strings, arrays and symbols.

#include "bpf/runtimes/define.h"
#include "bpf/runtimes/sites.h"

// Every object begins with its flags and its class. The flags begin with its
// type, whose numbers are part of Ruby's ABI.
#define RUBY_CLASS_FIELD 8
#define RUBY_TYPE_MASK 0x1f
#define RUBY_CLASS 0x02
#define RUBY_MODULE 0x03
#define RUBY_STRING 0x05
#define RUBY_ARRAY 0x07
#define RUBY_HASH 0x08

// The symbol table is an array of arrays, with a string and a symbol for each.
#define RUBY_SYMBOLS_IN_A_ROW 512
#define RUBY_SEARCHED_WORDS (256 << 10 >> 3)

// 0 if it is no object.
CAIRN_INLINE uint64_t ruby_flags(struct cairn_runtime_walk* walk,
                                 uint64_t object) {
  return cairn_may_be_pointer(object) ? cairn_peek(walk, object) : 0;
}

// Sets walk->found.
CAIRN_ROUTINE int ruby_find_string(struct cairn_runtime_walk* walk,
                                   uint64_t address) {
  if (!walk) return false;
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  if (!cairn_open_string(walk, address, layout->string_pointer + 8))
    return false;
  const uint64_t flags = walk->object[0];
  walk->found.size = cairn_field(walk->object, layout->string_length);
  if (flags & layout->string_outside_flag) {
    walk->found.address = cairn_field(walk->object, layout->string_pointer);
  } else {
    walk->found.address = address + layout->string_inside;
    const uint32_t mask = layout->string_length_mask;
    if (mask != 0) walk->found.size = (flags & mask) / (mask & -mask);
  }
  return (flags & RUBY_TYPE_MASK) == RUBY_STRING &&
         walk->found.size < CAIRN_ABSURD_LENGTH;
}

// 0 if it is no array.
CAIRN_INLINE uint64_t ruby_element(struct cairn_runtime_walk* walk,
                                   uint64_t array, uint64_t index) {
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  const uint64_t flags = ruby_flags(walk, array);
  if ((flags & RUBY_TYPE_MASK) != RUBY_ARRAY) return 0;
  const uint64_t elements =
      flags & layout->array_inside_flag
          ? array + layout->array_inside
          : cairn_peek(walk, array + layout->array_pointer);
  return cairn_peek(walk, elements + 8 * index);
}

CAIRN_INLINE bool ruby_is_hidden(struct cairn_runtime_walk* walk,
                                 uint64_t object, uint64_t type) {
  return (ruby_flags(walk, object) & RUBY_TYPE_MASK) == type &&
         cairn_peek(walk, object + RUBY_CLASS_FIELD) == 0;
}

// rb_symbols_t is a count, a table, and an array and a hash that have no class.
static long ruby_try_symbols(uint32_t turn, struct cairn_walking* walking) {
  struct cairn_runtime_walk* walk = walking->walk;
  const uint64_t address = walk->ruby.cursor + 8ULL * turn;
  const uint64_t count = cairn_viewed_upward(walk, address);
  if (count < RUBY_SYMBOLS_IN_A_ROW || count >> 28 != 0 ||
      !cairn_may_be_pointer(cairn_viewed_upward(walk, address + 8)) ||
      !ruby_is_hidden(walk, cairn_peek(walk, address + 16), RUBY_ARRAY) ||
      !ruby_is_hidden(walk, cairn_peek(walk, address + 24), RUBY_HASH)) {
    return 0;
  }
  walk->ruby.result = address + 16;
  return 1;
}

// Sets ruby.symbols. No exported name leads to that variable. But a thread's
// object points at a constant of the interpreter, and its variables follow.
CAIRN_ROUTINE int ruby_find_symbols(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
  struct ruby_walk* ruby = &walk->ruby;
  const uint64_t tag = cairn_mix(walk->place.process, CAIRN_RUNTIME_RUBY);
  ruby->result = cairn_recall_number(walk, tag);
  if (ruby->result == 0) {
    const uint64_t object =
        cairn_peek(walk, ruby->thread + ruby->layout.thread_object);
    ruby->cursor = cairn_peek(walk, object + ruby->layout.data_type);
    // A failure is remembered too, as an address that cannot be read.
    ruby->result = 1;
    struct cairn_walking walking = {walk};
    walk->window_size = 0;
    CAIRN_LOOP(RUBY_SEARCHED_WORDS, ruby_try_symbols, &walking);
    walk->window_size = 0;
    cairn_remember_number(walk, tag, ruby->result);
  }
  ruby->symbols = cairn_peek(walk, ruby->result);
  return ruby->symbols != 0;
}

// The string of a name's ID, after ruby_find_symbols.
CAIRN_ROUTINE uint64_t ruby_spelling(struct cairn_runtime_walk* walk,
                                     uint64_t id) {
  if (!walk) return 0;
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  const uint32_t number =
      id > layout->last_operator ? id >> layout->name_shift : id;
  const uint64_t row =
      ruby_element(walk, walk->ruby.symbols, number / RUBY_SYMBOLS_IN_A_ROW);
  return ruby_element(walk, row, 2ULL * (number % RUBY_SYMBOLS_IN_A_ROW));
}

#endif  // CAIRN_BPF_RUNTIMES_RUBY_OBJECTS_H_
