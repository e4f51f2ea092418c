#ifndef CAIRN_BPF_RUNTIMES_PERL_STATEMENT_H_
#define CAIRN_BPF_RUNTIMES_PERL_STATEMENT_H_

// The file and line of a frame, from the statement that it is in.

#include "bpf/runtimes/define.h"
#include "bpf/runtimes/sites.h"

#define PERL_SEARCHED_OPS 1024

// All ops that were compiled together lie in one list of slabs. This is its
// head, or 0. It leaves the op in walk->object, after its slot's head.
CAIRN_INLINE uint64_t perl_slabs_of(struct cairn_runtime_walk* walk,
                                    uint64_t op, uint64_t size) {
  const struct cairn_perl_layout* layout = &walk->perl.layout;
  const uint64_t slot = op - layout->slot_size;
  if (!cairn_may_be_pointer(op) ||
      !cairn_copy_memory(walk, walk->object, layout->slot_size + size, slot) ||
      !(cairn_field(walk->object, layout->slot_size + layout->op_bits) &
        layout->in_slab_flag)) {
    return 0;
  }
  const uint16_t words = cairn_field(walk->object, layout->slot_distance);
  return cairn_peek(walk, slot - 8ULL * words - layout->slab_head);
}

// Visits one op of a statement's tree, parents first. It keeps the line that
// holds at each depth, and ends at the op that leads to perl.return_op.
static long perl_visit_op(uint32_t turn, struct cairn_walking* walking) {
  (void)turn;
  struct cairn_runtime_walk* walk = walking->walk;
  struct perl_walk* perl = &walk->perl;
  const struct cairn_perl_layout* layout = &perl->layout;
  const uint64_t* op = walk->object;
  if (!cairn_copy_memory(walk, walk->object, layout->op_first_child + 8,
                         perl->op)) {
    return 1;
  }
  const uint32_t bits = cairn_field(op, layout->op_bits);
  const uint32_t type = bits & layout->op_type_mask;
  uint32_t* line = &perl->lines[perl->depth % PERL_DEEPEST_OP];
  if (!perl->is_going_up) {
    if (type == 0 &&
        cairn_field(op, layout->op_former_type) == perl->statement_type) {
      *line = cairn_field(op, layout->op_line);
    }
    if (cairn_field(op, layout->op_next) == perl->return_op &&
        type != perl->statement_type + layout->statement_to_scope) {
      walk->frame.position = *line;
      return 1;
    }
    if (bits & layout->children_flag) {
      perl->op = cairn_field(op, layout->op_first_child);
      perl->lines[++perl->depth % PERL_DEEPEST_OP] = *line;
      return perl->depth == PERL_DEEPEST_OP;
    }
  }
  if (perl->depth == 0) return 1;
  perl->op = cairn_field(op, layout->op_sibling);
  perl->is_going_up = !(bits & layout->sibling_flag);
  perl->depth -= perl->is_going_up;
  return 0;
}

// Perl does not run the op that begins a block's only statement, so a call from
// there seems to come from the statement around the block. Like caller(), this
// finds the true line in the tree. The statement is in walk->object.
CAIRN_INLINE void perl_refine_line(struct cairn_runtime_walk* walk) {
  struct perl_walk* perl = &walk->perl;
  const struct cairn_perl_layout* layout = &perl->layout;
  const uint64_t at = layout->slot_size;
  const uint32_t bits = cairn_field(walk->object, at + layout->op_bits);
  if (perl->return_op == 0 || !(bits & layout->sibling_flag)) return;
  const uint64_t sequence =
      (uint32_t)cairn_field(walk->object, at + layout->op_sequence);
  uint64_t tag = cairn_mix_two(walk->place.process, walk->thread_id,
                               sequence << 32 | walk->frame.position);
  tag = cairn_mix_two(tag, perl->statement, perl->return_op);
  const uint32_t known = cairn_recall_number(walk, tag);
  if (known != 0) {
    walk->frame.position = known;
    return;
  }
  perl->op = cairn_field(walk->object, at + layout->op_sibling);
  perl->statement_type = bits & layout->op_type_mask;
  perl->depth = perl->is_going_up = 0;
  perl->lines[0] = walk->frame.position;
  struct cairn_walking walking = {walk};
  CAIRN_LOOP(PERL_SEARCHED_OPS, perl_visit_op, &walking);
  cairn_remember_number(walk, tag, walk->frame.position);
}

// Sets perl.file and the position of walk->frame. While a call begins or ends,
// the present statement may be another function's. Then it leaves both alone,
// if perl.root is there to tell by.
CAIRN_ROUTINE int perl_read_statement(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
  struct perl_walk* perl = &walk->perl;
  const struct cairn_perl_layout* layout = &perl->layout;
  const uint64_t own = perl_slabs_of(walk, perl->root, layout->op_bits + 4);
  const uint64_t slabs =
      perl_slabs_of(walk, perl->statement, layout->op_sequence + 4);
  const bool is_compiling =
      perl->statement == perl->interpreter + layout->compiling;
  if (is_compiling ? walk->definition.traits <= PERL_PROGRAM
                   : slabs == 0 || (perl->root != 0 && slabs != own)) {
    return false;
  }
  perl->file = cairn_field(walk->object, layout->slot_size + layout->op_file);
  walk->frame.position =
      cairn_field(walk->object, layout->slot_size + layout->op_line);
  if (!is_compiling) perl_refine_line(walk);
  return !is_compiling;
}

static long perl_try_end(uint32_t turn, struct cairn_walking* walking) {
  struct cairn_runtime_walk* walk = walking->walk;
  const uint64_t word = cairn_field(walk->object, 8ULL * turn);
  const uint64_t ones = 0x0101010101010101ULL;
  // Its lowest bit is the top one of the first byte that is 0.
  const uint64_t zeros = (word - ones) & ~word & ones << 7;
  const uint64_t bytes_before = (((zeros - 1) & ~zeros) >> 7) & ones;
  walk->found.size += zeros == 0 ? 8 : bytes_before * ones >> 56;
  return zeros != 0;
}

// Sets walk->found to a C string.
CAIRN_ROUTINE int perl_find_file(struct cairn_runtime_walk* walk,
                                 uint64_t address) {
  if (!walk || address == 0) return false;
  uint64_t size = CAIRN_LONGEST_NAME + 8;
  if (!cairn_copy_memory(walk, walk->object, size, address)) {
    size = cairn_rest_of_page(address);
    if (!cairn_copy_memory(walk, walk->object, size, address)) return false;
  }
  walk->found.address = walk->opened.address = address;
  walk->found.size = 0;
  walk->opened.size = size;
  struct cairn_walking walking = {walk};
  CAIRN_LOOP(CAIRN_LONGEST_NAME / 8 + 1, perl_try_end, &walking);
  return true;
}

#endif  // CAIRN_BPF_RUNTIMES_PERL_STATEMENT_H_
