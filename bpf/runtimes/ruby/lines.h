#ifndef CAIRN_BPF_RUNTIMES_RUBY_LINES_H_
#define CAIRN_BPF_RUNTIMES_RUBY_LINES_H_

// The line of a frame. Code has a table of lines, and an index that tells for
// each of its words how many entries begin at or before it. The first words
// have that count itself. The later ones have a bit each, in blocks.

#include "bpf/runtimes/walk.h"

#define RUBY_COUNTED_WORDS 54
#define RUBY_COUNTS_IN_A_GROUP 9
#define RUBY_WORDS_IN_A_BLOCK 512
// A block has the count before it, those before each 64 bits, and the bits.
#define RUBY_BLOCK_SIZE (16 + RUBY_WORDS_IN_A_BLOCK / 8)

CAIRN_INLINE uint64_t ruby_entries_up_to(struct cairn_runtime_walk* walk,
                                         uint64_t index, uint64_t word) {
  if (word < RUBY_COUNTED_WORDS) {
    const uint64_t group =
        cairn_peek(walk, index + word / RUBY_COUNTS_IN_A_GROUP * 8);
    return group >> word % RUBY_COUNTS_IN_A_GROUP * 7 & 0x7f;
  }
  word -= RUBY_COUNTED_WORDS;
  const uint64_t block = index +
                         8ULL * RUBY_COUNTED_WORDS / RUBY_COUNTS_IN_A_GROUP +
                         word / RUBY_WORDS_IN_A_BLOCK * RUBY_BLOCK_SIZE;
  const uint64_t part = word % RUBY_WORDS_IN_A_BLOCK / 64;
  const uint64_t bits = cairn_peek(walk, block + 16 + 8 * part);
  uint64_t count = (uint32_t)cairn_peek(walk, block);
  if (part != 0) count += cairn_peek(walk, block + 8) >> (part - 1) * 9 & 0x1ff;
  return count + __builtin_popcountll(bits << (63 - word % 64));
}

// Of the call, whose code's body is in walk->object; 0 for none.
CAIRN_ROUTINE uint32_t ruby_line(struct cairn_runtime_walk* walk) {
  if (!walk) return 0;
  const struct cairn_ruby_layout* layout = &walk->ruby.layout;
  const uint64_t* body = walk->object;
  // The pc has passed the first word of the instruction that it stands for.
  // Compiled code may not have set it at all.
  uint64_t word =
      (walk->ruby.call.pc - cairn_field(body, layout->body_instructions)) / 8;
  word -= word != 0;
  if (word >= (uint32_t)cairn_field(body, layout->body_words)) return 0;
  const uint32_t entries = cairn_field(body, layout->body_line_count);
  uint64_t entry = 0;
  if (entries > 1) {
    entry = ruby_entries_up_to(walk, cairn_field(body, layout->body_line_index),
                               word) -
            1;
  }
  if (entry >= entries) return 0;
  return cairn_peek(
      walk, cairn_field(body, layout->body_lines) + entry * layout->line_size);
}

#endif  // CAIRN_BPF_RUNTIMES_RUBY_LINES_H_
