#ifndef CAIRN_BPF_RUNTIMES_RUBY_LINE_INDEX_H_
#define CAIRN_BPF_RUNTIMES_RUBY_LINE_INDEX_H_

// The shape of succ_index_table, which tells for each word of code how many
// entries of the line table begin at or before it. The first words have that
// count itself. The later ones have a bit each, in blocks.

#include "cairn/layout.h"

#define RUBY_COUNTED_WORDS 54
#define RUBY_COUNTS_IN_A_GROUP 9
#define RUBY_COUNT_BITS 7
#define RUBY_WORDS_IN_A_BLOCK 512
#define RUBY_BLOCK_HEAD 16

CAIRN_INLINE uint64_t ruby_line_index_size(uint64_t words) {
  if (words <= RUBY_COUNTED_WORDS)
    return (words + RUBY_COUNTS_IN_A_GROUP - 1) / RUBY_COUNTS_IN_A_GROUP * 8;
  const uint64_t blocks =
      (words - RUBY_COUNTED_WORDS + RUBY_WORDS_IN_A_BLOCK - 1) /
      RUBY_WORDS_IN_A_BLOCK;
  return 8ULL * RUBY_COUNTED_WORDS / RUBY_COUNTS_IN_A_GROUP +
         blocks * (RUBY_BLOCK_HEAD + RUBY_WORDS_IN_A_BLOCK / 8);
}

#endif  // CAIRN_BPF_RUNTIMES_RUBY_LINE_INDEX_H_
