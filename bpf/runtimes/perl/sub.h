#ifndef CAIRN_BPF_RUNTIMES_PERL_SUB_H_
#define CAIRN_BPF_RUNTIMES_PERL_SUB_H_

// The key of what a frame is running, which is a hash of its package, name and
// file themselves.

#include "bpf/runtimes/perl/statement.h"

// Returns the body of a value of that type, or 0. Its head is in walk->object.
CAIRN_INLINE uint64_t perl_body(struct cairn_runtime_walk* walk, uint64_t value,
                                uint8_t type, uint8_t other_type) {
  const struct cairn_perl_layout* layout = &walk->perl.layout;
  if (!cairn_may_be_pointer(value) ||
      !cairn_copy_memory(walk, walk->object, layout->value_array + 8, value)) {
    return 0;
  }
  const uint8_t found = cairn_field(walk->object, layout->value_flags);
  return found == type || found == other_type ? walk->object[0] : 0;
}

// Sets walk->found to a name, its final 0 and the byte that gives its encoding.
CAIRN_ROUTINE int perl_find_name(struct cairn_runtime_walk* walk,
                                 uint64_t key) {
  if (!walk) return false;
  const struct cairn_perl_layout* layout = &walk->perl.layout;
  if (!cairn_open_string(walk, key, layout->key_data)) return false;
  walk->found.address = key + layout->key_data;
  walk->found.size =
      2ULL + (uint32_t)cairn_field(walk->object, layout->key_length);
  return walk->found.size < CAIRN_ABSURD_LENGTH;
}

// Even memory that is in use cannot be read while a forked process is getting
// its own copy of the page. That must not pass for a package without a name.
#define PERL_UNREADABLE_PACKAGE 1

// The key that holds a package's name, or 0 if it has none.
CAIRN_ROUTINE uint64_t perl_package_name(struct cairn_runtime_walk* walk,
                                         uint64_t package) {
  if (!walk || package == 0) return 0;
  const struct cairn_perl_layout* layout = &walk->perl.layout;
  const uint64_t body =
      perl_body(walk, package, layout->hash_type, layout->hash_type);
  if (body == 0) return PERL_UNREADABLE_PACKAGE;
  if (!(cairn_field(walk->object, layout->value_flags) &
        layout->has_extra_flag))
    return 0;
  uint64_t extra = body + layout->hash_extra;
  if (layout->hash_extra == 0) {
    const uint64_t last = cairn_peek(walk, body + layout->hash_last_bucket);
    if (last == 0) return PERL_UNREADABLE_PACKAGE;
    extra = cairn_field(walk->object, layout->value_array) + 8 * (last + 1);
  }
  if (!cairn_copy_memory(walk, walk->object, layout->extra_name_count + 4,
                         extra)) {
    return PERL_UNREADABLE_PACKAGE;
  }
  uint64_t name = cairn_field(walk->object, layout->extra_name);
  const bool has_several =
      (uint32_t)cairn_field(walk->object, layout->extra_name_count) != 0;
  return has_several && !cairn_copy_memory(walk, &name, sizeof(name), name)
             ? PERL_UNREADABLE_PACKAGE
             : name;
}

// Points the definition at a sub's names, and fills in perl_walk for it.
// Returns a hash of those; 0 if it is no sub.
CAIRN_ROUTINE uint64_t perl_read_sub(struct cairn_runtime_walk* walk,
                                     uint64_t sub) {
  if (!walk) return 0;
  struct perl_walk* perl = &walk->perl;
  const struct cairn_perl_layout* layout = &perl->layout;
  const uint64_t* object = walk->object;
  uint64_t body = perl_body(walk, sub, layout->code_type, layout->format_type);
  if (body == 0 ||
      !cairn_copy_memory(walk, walk->object, layout->code_flags + 4, body)) {
    return 0;
  }
  const uint32_t flags = cairn_field(object, layout->code_flags);
  uint64_t name = cairn_field(object, layout->code_glob);
  uint64_t package = cairn_field(object, layout->code_package);
  perl->root = cairn_field(object, layout->code_root);
  perl->file = cairn_field(object, layout->code_file);
  // Closures of one sub can each be given a name, with no compiling between.
  perl->has_lasting_name =
      flags & layout->anonymous_flag || !(flags & layout->own_glob_flag);
  if (!(flags & layout->no_glob_flag)) {
    body = perl_body(walk, name, layout->glob_type, layout->glob_type);
    if (!cairn_copy_memory(walk, walk->object, layout->glob_package + 8, body))
      return 0;
    name = cairn_field(object, layout->glob_name);
    package = cairn_field(object, layout->glob_package);
  }
  if (!perl_find_name(walk, name)) return 0;
  const uint64_t hash = cairn_take_found(walk, CAIRN_NAME, 0);
  if (flags & layout->lexical_flag) {
    walk->definition.traits = PERL_LEXICAL_SUB;
    return hash;
  }
  const uint64_t owner = perl_package_name(walk, package);
  if (owner == 0) return hash;
  return owner != PERL_UNREADABLE_PACKAGE && perl_find_name(walk, owner)
             ? cairn_take_found(walk, CAIRN_OWNER, hash)
             : 0;
}

CAIRN_INLINE uint64_t perl_site(const struct cairn_runtime_walk* walk,
                                uint64_t sub) {
  const struct perl_walk* perl = &walk->perl;
  return cairn_mix_two(cairn_mix(perl->era, sub), perl->statement,
                       perl->return_op);
}

// Fills in walk->frame. `sub` is 0 unless `kind` is PERL_SUB.
CAIRN_ROUTINE int perl_read_frame(struct cairn_runtime_walk* walk, int kind,
                                  uint64_t sub) {
  if (!walk) return false;
  struct perl_walk* perl = &walk->perl;
  const struct cairn_perl_layout* layout = &perl->layout;
  cairn_clear_sources(walk);
  walk->definition.traits = kind;
  walk->frame.position = 0;
  perl->root = perl->file = 0;
  perl->has_lasting_name = true;
  uint64_t key = 0;
  if (kind == PERL_SUB) {
    key = perl_read_sub(walk, sub);
    if (key == 0) return false;
  } else if (kind == PERL_PROGRAM) {
    perl->root = cairn_peek(walk, perl->interpreter + layout->main_root);
  } else if (walk->stack.frame_count == 0) {
    perl->root = cairn_peek(walk, perl->interpreter + layout->eval_root);
  }
  const bool is_placed = perl_read_statement(walk);
  // Such code is known by its file alone.
  if (perl->file == 0 && kind > PERL_PROGRAM) return false;
  key = cairn_mix_two(walk->place.process, walk->definition.traits, key);
  if (perl_find_file(walk, perl->file))
    key = cairn_take_found(walk, CAIRN_FILE, key);
  walk->frame.key = cairn_define(walk, key);
  if (is_placed && perl->has_lasting_name && walk->frame.key == key)
    cairn_remember_frame(walk, perl_site(walk, sub + kind));
  return true;
}

#endif  // CAIRN_BPF_RUNTIMES_PERL_SUB_H_
