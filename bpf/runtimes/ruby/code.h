#ifndef CAIRN_BPF_RUNTIMES_RUBY_CODE_H_
#define CAIRN_BPF_RUNTIMES_RUBY_CODE_H_

// The key of what a frame is running. Ruby numbers each method definition, and
// never gives a number out twice, so that tells a method and its blocks from
// whatever had their addresses before. Other code is told by its contents.

#include "bpf/runtimes/ruby/class.h"
#include "bpf/runtimes/ruby/line_index.h"

// Only the collector frees code, and it spares what it has marked. So nothing
// that has run is freed before the collector's next change of phase.
CAIRN_INLINE uint64_t ruby_site(const struct cairn_runtime_walk* walk) {
  const struct ruby_call* call = &walk->ruby.call;
  return cairn_mix(cairn_mix(walk->ruby.era, call->method), call->code);
}

CAIRN_INLINE void ruby_remember_call(struct cairn_runtime_walk* walk) {
  if (walk->ruby.era != 0 && walk->ruby.call.has_begun)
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
  return cairn_mix(cairn_mix(walk->place.process, walk->ruby.definition_serial),
                   owner);
}

// These two set the key of walk->frame. False if the call is no such thing.

CAIRN_ROUTINE int ruby_read_c_method(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
  const uint64_t owner = ruby_read_method(walk);
  if (owner == 0 || walk->ruby.call.code != 0) return false;
  const uint64_t key = ruby_method_key(walk, owner);
  walk->frame.key = 0;
  if (!cairn_is_defined(walk, key)) {
    cairn_clear_sources(walk);
    if (!ruby_find_symbols(walk) ||
        !ruby_find_string(walk,
                          ruby_spelling(walk, walk->ruby.definition_name))) {
      return true;
    }
    walk->sources[CAIRN_NAME] = walk->found;
    ruby_find_owner(walk, owner);
  }
  walk->frame.key = cairn_define(walk, key);
  if (walk->frame.key == key) ruby_remember_call(walk);
  return true;
}

// Points the definition at the label, file and lines of the body that is in
// walk->object. Returns `key` with all those mixed in, or 0.
CAIRN_ROUTINE uint64_t ruby_find_sources(struct cairn_runtime_walk* walk,
                                         uint64_t key) {
  if (!walk) return 0;
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  const uint64_t* body = walk->object;
  const uint32_t words = cairn_field(body, layout->body_words);
  const uint32_t lines = cairn_field(body, layout->body_line_count);
  uint64_t label = cairn_field(body, layout->body_label);
  const uint64_t parent = cairn_field(body, layout->body_parent);
  // A backtrace names an evaluated string after the code that it is part of.
  if (walk->ruby.call.kind == layout->is_eval && parent != 0) {
    label = cairn_peek(walk, cairn_peek(walk, parent + layout->code_body) +
                                 layout->body_label);
  }
  const uint64_t file = cairn_field(body, layout->body_file);
  struct cairn_bytes* sources = walk->sources;
  cairn_clear_sources(walk);
  walk->definition.origin = cairn_field(body, layout->body_instructions);
  walk->definition.first_line =
      (int32_t)cairn_field(body, layout->body_first_line) >>
      layout->first_line_shift;
  sources[CAIRN_LINE_INDEX].address =
      cairn_field(body, layout->body_line_index);
  if (lines > 1) sources[CAIRN_LINE_INDEX].size = ruby_line_index_size(words);
  walk->found.address = cairn_field(body, layout->body_lines);
  walk->found.size = (uint64_t)lines * layout->line_size;
  walk->opened.size = 0;
  key = cairn_mix(key, (uint64_t)words << 32 | walk->definition.first_line);
  key = cairn_take_found(walk, CAIRN_LINES, key);
  if (!ruby_find_string(walk, label)) return 0;
  key = cairn_take_found(walk, CAIRN_NAME, key);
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
      cairn_mix(ruby_method_key(walk, owner) + call->code, call->pc);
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
  uint64_t key =
      cairn_mix(owner == 0 ? walk->place.process : ruby_method_key(walk, owner),
                instructions);
  const bool is_numbered = owner != 0 && call->is_part_of_method;
  if (!is_numbered || !cairn_is_defined(walk, key)) {
    const uint64_t by_contents = ruby_find_sources(walk, key);
    walk->frame.key = 0;
    if (by_contents == 0) return true;
    if (!is_numbered) key = by_contents;
    if (owner != 0 && !cairn_is_defined(walk, key))
      ruby_find_owner(walk, owner);
  }
  walk->frame.key = cairn_define(walk, key);
  if (walk->frame.key != key) return true;
  ruby_remember_call(walk);
  if (is_numbered) cairn_remember_frame(walk, numbered_site);
  return true;
}

#endif  // CAIRN_BPF_RUNTIMES_RUBY_CODE_H_
