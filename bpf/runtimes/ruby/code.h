#ifndef CAIRN_BPF_RUNTIMES_RUBY_CODE_H_
#define CAIRN_BPF_RUNTIMES_RUBY_CODE_H_

// The key of what a frame is running. Ruby numbers each method definition, and
// never gives a number out twice, so that tells a method and its blocks from
// whatever had their addresses before. Other code is told by its contents.

#include "bpf/runtimes/ruby/class.h"
#include "bpf/runtimes/ruby/lines.h"

// Only the collector frees code, and it spares what it has marked. So nothing
// that has run is freed before the collector's next change of phase.
CAIRN_INLINE uint64_t ruby_site(const struct cairn_runtime_walk* walk) {
  const struct ruby_call* call = &walk->ruby.call;
  return cairn_mix_two(cairn_mix(walk->ruby.era, call->method), call->code,
                       call->pc);
}

// A leaf is seldom at the same place twice.
CAIRN_INLINE void ruby_remember_call(struct cairn_runtime_walk* walk) {
  if (walk->ruby.era != 0 && walk->ruby.call.has_begun &&
      walk->stack.frame_count != 0)
    cairn_remember_frame(walk, ruby_site(walk));
}

// Reads the definition of the call's method, and returns its owner; or 0.
CAIRN_ROUTINE uint64_t ruby_read_method(struct cairn_runtime_walk* walk) {
  if (!walk || !cairn_may_be_pointer(walk->ruby.call.method)) return 0;
  struct ruby_walk* ruby = &walk->ruby;
  const struct cairn_ruby_layout* layout = &ruby->layout;
  const uint64_t* object = walk->object;
  const uint64_t size = layout->method_owner + 8;
  cairn_copy_memory(walk, walk->object, size, ruby->call.method);
  if ((object[0] & layout->memo_mask) == layout->is_variables) {
    cairn_copy_memory(walk, walk->object, size,
                      cairn_field(object, layout->variables_method));
  }
  const uint64_t owner = cairn_field(object, layout->method_owner);
  if ((object[0] & layout->memo_mask) != layout->is_method_entry ||
      !cairn_copy_memory(walk, walk->object, layout->definition_serial + 8,
                         cairn_field(object, layout->method_definition))) {
    return 0;
  }
  ruby->definition_code = cairn_field(object, layout->definition_code);
  ruby->definition_name = cairn_field(object, layout->definition_name);
  ruby->definition_serial = cairn_field(object, layout->definition_serial);
  return owner;
}

CAIRN_INLINE uint64_t ruby_method_key(const struct cairn_runtime_walk* walk,
                                      uint64_t owner) {
  return cairn_mix_two(walk->place.process, walk->ruby.definition_serial,
                       owner);
}

// Returns the key to define a method under. A class that has no name may yet
// get one, so its methods have another key until then.
CAIRN_INLINE uint64_t ruby_add_owner(struct cairn_runtime_walk* walk,
                                     uint64_t key, uint64_t owner) {
  return owner == 0 || ruby_find_owner(walk, owner) ? key : cairn_mix(key, 0);
}

// This and ruby_read_code fill in walk->frame. False if the call is no such
// thing.
CAIRN_ROUTINE int ruby_read_c_method(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
  const uint64_t owner = ruby_read_method(walk);
  if (owner == 0 || walk->ruby.call.code != 0) return false;
  uint64_t key = ruby_method_key(walk, owner);
  walk->frame.key = 0;
  walk->frame.position = walk->ruby.definition_code;
  if (!cairn_is_defined(walk, key)) {
    cairn_clear_sources(walk);
    if (!ruby_find_symbols(walk) ||
        !ruby_find_string(walk,
                          ruby_spelling(walk, walk->ruby.definition_name))) {
      return true;
    }
    walk->sources[CAIRN_NAME] = walk->found;
    key = ruby_add_owner(walk, key, owner);
  }
  walk->frame.key = cairn_define(walk, key);
  if (walk->frame.key == key) ruby_remember_call(walk);
  return true;
}

// Points the definition at the label and file of the body that is in
// walk->object. Returns `key` with those mixed in, or 0.
CAIRN_ROUTINE uint64_t ruby_find_sources(struct cairn_runtime_walk* walk,
                                         uint64_t key) {
  if (!walk) return 0;
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  const uint64_t* body = walk->object;
  const uint64_t file = cairn_field(body, layout->body_file);
  const uint64_t parent = cairn_field(body, layout->body_parent);
  uint64_t label = cairn_field(body, layout->body_label);
  // A backtrace names an evaluated string after the code that it is part of.
  if (walk->ruby.call.kind == layout->is_eval && parent != 0) {
    label = cairn_peek(walk, cairn_peek(walk, parent + layout->code_body) +
                                 layout->body_label);
  }
  cairn_clear_sources(walk);
  walk->definition.first_line =
      (int32_t)cairn_field(body, layout->body_first_line) >>
      layout->first_line_shift;
  if (!ruby_find_string(walk, label)) return 0;
  key = cairn_mix(key, walk->definition.first_line);
  // "<main>" lies among the binary's constants, whose page may be evicted.
  const uint32_t constant =
      layout->string_outside_flag | layout->string_constant_flag;
  walk->sources[CAIRN_NAME] = walk->found;
  key = cairn_mix(key, (walk->object[0] & constant) == constant
                           ? walk->found.address
                           : cairn_hash_found(walk));
  // It is a path, or that and the real path.
  return ruby_find_string(walk, file) ||
                 ruby_find_string(walk, ruby_element(walk, file, 0))
             ? cairn_take_found(walk, CAIRN_FILE, key)
             : key;
}

CAIRN_ROUTINE int ruby_read_code(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
  struct ruby_call* call = &walk->ruby.call;
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  uint64_t owner = ruby_read_method(walk);
  // This site outlasts an era. Code may move, but not its instructions.
  const uint64_t numbered_site =
      cairn_mix_two(ruby_method_key(walk, owner), call->code, call->pc);
  if (owner != 0 && cairn_recall_frame(walk, numbered_site)) {
    ruby_remember_call(walk);
    return true;
  }
  const uint64_t* object = walk->object;
  if (!cairn_may_be_pointer(call->code) ||
      !cairn_copy_memory(walk, walk->object, layout->code_body + 8,
                         call->code) ||
      (object[0] & layout->memo_mask) != layout->is_code ||
      !cairn_copy_memory(walk, walk->object, layout->body_outermost + 8,
                         cairn_field(object, layout->code_body))) {
    return false;
  }
  if (cairn_field(object, layout->body_outermost) != walk->ruby.definition_code)
    owner = 0;
  // A frame is counted in before it is filled in.
  if (owner == 0 && call->kind == layout->is_method &&
      walk->stack.frame_count == 0) {
    return false;
  }
  const uint64_t instructions = cairn_field(object, layout->body_instructions);
  call->has_begun = call->pc != instructions;
  walk->frame.position = ruby_line(walk);
  const uint64_t whose =
      owner == 0 ? walk->place.process : ruby_method_key(walk, owner);
  const uint64_t by_number = owner != 0 && call->is_part_of_method
                                 ? cairn_mix(whose, instructions)
                                 : 0;
  uint64_t key = by_number;
  if (key == 0 || !cairn_is_defined(walk, key)) {
    const uint64_t by_contents = ruby_find_sources(walk, whose);
    walk->frame.key = 0;
    if (by_contents == 0) return true;
    if (key == 0) key = by_contents;
    if (!cairn_is_defined(walk, key)) key = ruby_add_owner(walk, key, owner);
  }
  walk->frame.key = cairn_define(walk, key);
  if (walk->frame.key != key) return true;
  ruby_remember_call(walk);
  if (key == by_number) cairn_remember_frame(walk, numbered_site);
  return true;
}

#endif  // CAIRN_BPF_RUNTIMES_RUBY_CODE_H_
