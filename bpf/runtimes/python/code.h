#ifndef CAIRN_BPF_RUNTIMES_PYTHON_CODE_H_
#define CAIRN_BPF_RUNTIMES_PYTHON_CODE_H_

// A code object's key and definition. Of the process's memory, only the
// contents of its name, file and line table leave the walk, each after a check
// of its type and for exactly its length.

#include "bpf/runtimes/hash.h"
#include "bpf/runtimes/walk.h"

// A head and a usual name, or file, in one read.
#define PYTHON_FIRST_READ 160
#define PYTHON_HASHED_BYTES CAIRN_LONGEST_NAME

// Sets python.part and python.contents. `type` is PYTHON_STRING or
// PYTHON_BYTES.
CAIRN_INLINE bool python_open_object(struct cairn_runtime_walk* walk,
                                     uint64_t address, int type) {
  struct python_walk* python = &walk->python;
  const struct cairn_python_layout* layout = &python->layout;
  const bool is_string = type == PYTHON_STRING;
  uint64_t data = is_string ? layout->ascii_data : layout->bytes_data;
  uint64_t read = cairn_rest_of_page(address);
  if (read < data) read = data;
  CAIRN_OPAQUE(read);
  if (read > PYTHON_FIRST_READ) read = PYTHON_FIRST_READ;
  if (!cairn_copy_memory(walk, walk->object, read, address) ||
      cairn_field(walk->object, layout->object_type) !=
          (is_string ? walk->place.types[PYTHON_STRING]
                     : walk->place.types[PYTHON_BYTES])) {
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
  if (length >> 24 != 0) return false;
  const uint64_t most =
      is_string ? CAIRN_LONGEST_NAME : CAIRN_LONGEST_LINE_TABLE;
  python->part.is_cut = length * width > most;
  python->part.size = python->part.is_cut ? most : length * width;
  python->part.character_size = width;
  python->contents = address + data;
  python->contents_in_object = read > data ? read - data : 0;
  return true;
}

// Of an object's length and its first KiB; 0 if it cannot be read.
CAIRN_ROUTINE uint64_t python_hash_object(struct cairn_runtime_walk* walk,
                                          uint64_t address, int type) {
  if (!walk || !python_open_object(walk, address, type)) return 0;
  const struct python_walk* python = &walk->python;
  uint64_t size = python->part.size;
  uint64_t offset = python->contents - address;
  const uint64_t hash = cairn_mix(size, python->part.character_size);
  if (size > python->contents_in_object) {
    CAIRN_OPAQUE(size);
    if (size > PYTHON_HASHED_BYTES) size = PYTHON_HASHED_BYTES;
    offset = 0;
    if (!cairn_copy_memory(walk, walk->object, size, python->contents))
      return 0;
  }
  return cairn_hash_object(walk, hash, offset, size);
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

// Appends an object's contents to the definition, as python.part describes
// them. That is empty after a failure.
CAIRN_ROUTINE int python_append_object(struct cairn_runtime_walk* walk,
                                       uint64_t address, int type) {
  if (!walk) return false;
  struct python_walk* python = &walk->python;
  if (python_open_object(walk, address, type)) {
    uint64_t used = walk->definition_size;
    uint64_t size = python->part.size;
    CAIRN_OPAQUE(used);
    CAIRN_OPAQUE(size);
    if (used <= 2 * CAIRN_LONGEST_NAME && size <= CAIRN_LONGEST_LINE_TABLE &&
        cairn_copy_memory(walk, &walk->definition_bytes[used], size,
                          python->contents)) {
      walk->definition_size = used + size;
      return true;
    }
  }
  python->part.size = 0;
  python->part.character_size = 1;
  python->part.is_cut = true;
  return false;
}

// Returns the key that the function has been defined under, or 0.
CAIRN_ROUTINE uint64_t python_define(struct cairn_runtime_walk* walk,
                                     uint64_t key, uint64_t name, uint64_t file,
                                     uint64_t lines) {
  if (!walk) return 0;
  struct cairn_definition* definition = &walk->definition;
  walk->definition_size = 0;
  if (!python_append_object(walk, name, PYTHON_STRING)) return 0;
  definition->name = walk->python.part;
  // BPF cannot bring in a page. What lacks one gets a key of its own, so that
  // the next sample tries for the whole again.
  if (!python_append_object(walk, file, PYTHON_STRING)) key = cairn_mix(key, 1);
  definition->file = walk->python.part;
  if (!python_append_object(walk, lines, PYTHON_BYTES)) key = cairn_mix(key, 2);
  definition->lines = walk->python.part;
  definition->key = key;
  return cairn_is_defined(walk, key) || cairn_send_definition(walk) ? key : 0;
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
          walk->place.types[PYTHON_CODE]) {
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
    walk->definition.first_line = (int32_t)first_line;
    key = python_define(walk, key, name, file, lines);
  }
  code->key = key;
  return true;
}

#endif  // CAIRN_BPF_RUNTIMES_PYTHON_CODE_H_
