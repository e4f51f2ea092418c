#ifndef CAIRN_BPF_RUNTIMES_DEFINE_H_
#define CAIRN_BPF_RUNTIMES_DEFINE_H_

// Keys and definitions from the bytes that an interpreter's walker has pointed
// out in walk->sources. Those are all that leaves a process's memory, so a
// walker checks what each is before it points there.

#include "bpf/runtimes/hash.h"
#include "bpf/runtimes/walk.h"

// A head and a usual name, or file, in one read.
#define CAIRN_FIRST_READ 160

// No name is this long, so such a length is not a string's.
#define CAIRN_ABSURD_LENGTH (1 << 24)

// BPF cannot bring in a page, and a forked process has none of a file or of
// shared memory until it touches them. So this notes where a name failed.
CAIRN_INLINE bool cairn_copy_name(struct cairn_runtime_walk* walk, void* to,
                                  uint64_t size, uint64_t address) {
  if (cairn_copy_memory(walk, to, size, address)) return true;
  walk->definition.absent_name = address;
  return false;
}

// Reads at least `head_size` bytes of a string into walk->object.
CAIRN_INLINE bool cairn_open_string(struct cairn_runtime_walk* walk,
                                    uint64_t address, uint64_t head_size) {
  uint64_t size = cairn_rest_of_page(address);
  if (size < head_size) size = head_size;
  CAIRN_OPAQUE(size);
  if (size > CAIRN_FIRST_READ) size = CAIRN_FIRST_READ;
  walk->opened.address = address;
  walk->opened.size = size;
  return cairn_may_be_pointer(address) &&
         cairn_copy_name(walk, walk->object, size, address);
}

CAIRN_INLINE void cairn_clear_sources(struct cairn_runtime_walk* walk) {
#pragma unroll
  for (int i = 0; i < CAIRN_SOURCES; ++i) {
    walk->sources[i].size = walk->character_shifts[i] = 0;
  }
  walk->definition.first_line = 0;
  walk->definition.traits = 0;
}

// Of the length and first KiB of walk->found; 0 if that cannot be read. It must
// directly follow the cairn_open_string that led there, if one did.
CAIRN_ROUTINE uint64_t cairn_hash_found(struct cairn_runtime_walk* walk) {
  if (!walk) return 0;
  uint64_t size = walk->found.size;
  uint64_t offset = walk->found.address - walk->opened.address;
  if (offset % 8 != 0 || offset > walk->opened.size ||
      offset + size > walk->opened.size) {
    CAIRN_OPAQUE(size);
    if (size > CAIRN_LONGEST_NAME) size = CAIRN_LONGEST_NAME;
    offset = 0;
    if (!cairn_copy_name(walk, walk->object, size, walk->found.address))
      return 0;
  }
  walk->opened.size = 0;
  return cairn_hash_object(walk, cairn_mix(1, walk->found.size), offset, size);
}

// Makes walk->found a source, and mixes it into `key`.
CAIRN_INLINE uint64_t cairn_take_found(struct cairn_runtime_walk* walk,
                                       int source, uint64_t key) {
  walk->sources[source] = walk->found;
  return cairn_mix(key, cairn_hash_found(walk));
}

// Adds bytes to the definition, up to `most`, as walk->part then describes.
CAIRN_ROUTINE int cairn_append(struct cairn_runtime_walk* walk,
                               uint64_t address, uint64_t size, uint64_t most) {
  if (!walk) return false;
  walk->part.character_size = 1;
  walk->part.is_cut = size > most;
  if (size > most) size = most;
  uint64_t used = walk->definition_size;
  CAIRN_OPAQUE(used);
  CAIRN_OPAQUE(size);
  if (used > CAIRN_MOST_BEFORE_LINES || size > CAIRN_LONGEST_LINE_TABLE ||
      !cairn_copy_name(walk, &walk->definition_bytes[used], size, address)) {
    walk->part.size = 0;
    walk->part.is_cut = true;
    return false;
  }
  walk->part.size = size;
  walk->definition_size = used + size;
  return true;
}

CAIRN_INLINE bool cairn_append_source(struct cairn_runtime_walk* walk,
                                      int source, uint64_t most) {
  const bool is_read = cairn_append(walk, walk->sources[source].address,
                                    walk->sources[source].size, most);
  walk->definition.parts[source] = walk->part;
  return is_read;
}

// Returns the key that the function has been defined under, or 0.
CAIRN_ROUTINE uint64_t cairn_define(struct cairn_runtime_walk* walk,
                                    uint64_t key) {
  if (!walk) return 0;
  if (cairn_is_defined(walk, key)) return key;
  walk->definition_size = 0;
  // What lacks a part gets a key of its own, so that the next sample tries for
  // the whole again.
  if (!cairn_append_source(walk, CAIRN_OWNER, CAIRN_LONGEST_NAME))
    key = cairn_mix(key, CAIRN_OWNER);
  if (!cairn_append_source(walk, CAIRN_NAME, CAIRN_LONGEST_NAME)) return 0;
  if (!cairn_append_source(walk, CAIRN_FILE, CAIRN_LONGEST_NAME))
    key = cairn_mix(key, CAIRN_FILE);
  if (!cairn_append_source(walk, CAIRN_LINES, CAIRN_LONGEST_LINE_TABLE))
    key = cairn_mix(key, CAIRN_LINES);
#pragma unroll
  for (int i = 0; i < CAIRN_SOURCES; ++i) {
    walk->definition.parts[i].character_size <<= walk->character_shifts[i];
  }
  walk->definition.key = key;
  return cairn_is_defined(walk, key) || cairn_send_definition(walk) ? key : 0;
}

#endif  // CAIRN_BPF_RUNTIMES_DEFINE_H_
