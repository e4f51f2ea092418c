#ifndef CAIRN_BPF_RUNTIMES_PERL_STATE_H_
#define CAIRN_BPF_RUNTIMES_PERL_STATE_H_

#include "bpf/runtimes/perl/layout.h"

// What a frame is running. It is also cairn_definition.traits.
enum perl_kind {
  PERL_SUB,
  PERL_LEXICAL_SUB,
  PERL_PROGRAM,
  PERL_REQUIRED_FILE,
  PERL_EVALUATED_STRING,
};

#define PERL_DEEPEST_OP 64

struct perl_walk {
  struct cairn_perl_layout layout;
  uint64_t interpreter;
  // A hash of the interpreter and of how much it has compiled.
  uint64_t era;
  // The present stack of contexts.
  uint64_t contexts;
  uint64_t outer_info;
  int32_t top;
  int32_t next_call;  // Below 0 if there is none.
  // Where the next frame stands: its statement, and the op after its call.
  uint64_t statement;
  uint64_t return_op;
  uint8_t has_left_eval;
  uint8_t is_done;
  // Of the frame that is being read.
  uint64_t root;
  uint64_t file;
  uint8_t has_lasting_name;
  // For the search of a statement's ops.
  uint64_t op;
  uint32_t statement_type;
  uint32_t depth;
  uint8_t is_going_up;
  uint32_t lines[PERL_DEEPEST_OP];
};

#endif  // CAIRN_BPF_RUNTIMES_PERL_STATE_H_
