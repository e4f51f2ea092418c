#ifndef CAIRN_BPF_RUNTIMES_PYTHON_CODE_H_
#define CAIRN_BPF_RUNTIMES_PYTHON_CODE_H_

// A code object's key and definition. Of the process's memory, only the
// contents of its name, file and line table leave the walk, each after a check
// of its type and for exactly its length.

#include "bpf/runtimes/define.h"

// Sets walk->found and python.character_shift. `type` is PYTHON_STRING or
// PYTHON_BYTES.
CAIRN_ROUTINE int python_find_contents(struct cairn_runtime_walk* walk,
                                       uint64_t address, int type) {
  if (!walk) return false;
  const struct cairn_python_layout* layout = &walk->python.layout;
  const bool is_string = type == PYTHON_STRING;
  uint64_t data = is_string ? layout->ascii_data : layout->bytes_data;
  if (!cairn_open_string(walk, address, data) ||
      cairn_field(walk->object, layout->object_type) !=
          (is_string ? walk->place.addresses[PYTHON_STRING]
                     : walk->place.addresses[PYTHON_BYTES])) {
    return false;
  }
  uint64_t width = 1;
  if (is_string) {
    const uint64_t state = cairn_field(walk->object, layout->string_state);
    width = state >> layout->kind_shift & 7;
    if (!(state >> layout->compact_shift & 1) ||
        (width != 1 && width != 2 && width != 4)) {
      return false;
    }
    if (!(state >> layout->ascii_shift & 1)) data = layout->unicode_data;
  }
  const uint64_t length = cairn_field(walk->object, layout->object_length);
  walk->found.address = address + data;
  walk->found.size = length * width;
  walk->python.character_shift = width / 2;
  return length < CAIRN_ABSURD_LENGTH;
}

// 0 if it cannot be read.
CAIRN_INLINE uint64_t python_hash_object(struct cairn_runtime_walk* walk,
                                         uint64_t address, int type) {
  return python_find_contents(walk, address, type)
             ? cairn_hash_found(walk) + walk->python.character_shift
             : 0;
}

CAIRN_INLINE uint64_t python_recent_index(uint64_t address) {
  return cairn_hash(address) >> (64 - PYTHON_RECENT_BITS);
}

CAIRN_INLINE uint64_t python_hash_file(struct cairn_runtime_walk* walk,
                                       uint64_t address) {
  struct python_walk* python = &walk->python;
  const uint64_t index = python_recent_index(address);
  if (python->file_addresses[index] != address) {
    python->file_addresses[index] = address;
    python->file_hashes[index] =
        python_hash_object(walk, address, PYTHON_STRING);
  }
  return python->file_hashes[index];
}

// One that is not what it should be becomes a source that cannot be read.
CAIRN_INLINE void python_find_source(struct cairn_runtime_walk* walk,
                                     int source, uint64_t address, int type) {
  const bool is_found = python_find_contents(walk, address, type);
  walk->sources[source].address = is_found ? walk->found.address : 0;
  walk->sources[source].size = is_found ? walk->found.size : 1;
  walk->character_shifts[source] = is_found ? walk->python.character_shift : 0;
}

// Returns the key that the function has been defined under, or 0.
CAIRN_ROUTINE uint64_t python_define(struct cairn_runtime_walk* walk,
                                     uint64_t key, uint64_t name, uint64_t file,
                                     uint64_t lines) {
  if (!walk) return 0;
  python_find_source(walk, CAIRN_NAME, name, PYTHON_STRING);
  python_find_source(walk, CAIRN_FILE, file, PYTHON_STRING);
  python_find_source(walk, CAIRN_LINES, lines, PYTHON_BYTES);
  return cairn_define(walk, key);
}

// Puts the code object at `address` among the recent ones. False if it is none.
//
// A new function often gets the very addresses of one that was just freed, for
// its code object and for its strings. So a key depends on their contents.
// From 3.12 the code object's number stands in for the line table's, but not
// for the names': an interpreter that is started anew gives out the same
// numbers.
CAIRN_ROUTINE int python_read_code(struct cairn_runtime_walk* walk,
                                   uint64_t address) {
  if (!walk) return false;
  struct python_walk* python = &walk->python;
  const struct cairn_python_layout* layout = &python->layout;
  const uint64_t* object = walk->object;
  if (!cairn_copy_memory(walk, walk->object, layout->code_size, address) ||
      cairn_field(object, layout->object_type) !=
          walk->place.addresses[PYTHON_CODE]) {
    return false;
  }
  const uint64_t index = python_recent_index(address);
  struct python_code* code = &python->codes[index];
  python->code_addresses[index] = address;
  code->bytecode_copies = cairn_field(object, layout->code_bytecode_copies);
  code->bytecode_size = 2 * cairn_field(object, layout->object_length);
  code->first_traceable = 2 * cairn_field(object, layout->code_first_traceable);
  const uint64_t name = cairn_field(object, layout->code_name);
  const uint64_t file = cairn_field(object, layout->code_file);
  const uint64_t lines = cairn_field(object, layout->code_lines);
  const uint32_t first_line = cairn_field(object, layout->code_first_line);
  const uint64_t version = (uint32_t)cairn_field(object, layout->code_version);

  uint64_t key = cairn_mix(walk->place.process, first_line);
  if (layout->code_version != 0 && version != 0) {
    key = cairn_mix(cairn_mix(cairn_mix(key, version), address), lines);
  } else {
    key = cairn_mix(key, python_hash_object(walk, lines, PYTHON_BYTES));
  }
  key = cairn_mix(key, python_hash_object(walk, name, PYTHON_STRING));
  key = cairn_mix(key, python_hash_file(walk, file));
  if (!cairn_is_defined(walk, key)) {
    cairn_clear_sources(walk);
    walk->definition.first_line = (int32_t)first_line;
    key = python_define(walk, key, name, file, lines);
  }
  code->key = key;
  return true;
}

#endif  // CAIRN_BPF_RUNTIMES_PYTHON_CODE_H_
