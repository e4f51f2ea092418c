#ifndef CAIRN_BPF_RUNTIMES_RUBY_STATE_H_
#define CAIRN_BPF_RUNTIMES_RUBY_STATE_H_

#include "bpf/runtimes/ruby/layout.h"

// Indexes of cairn_runtime_place.addresses, which are 0 until they are taught.
enum ruby_variable {
  RUBY_COLLECTOR_PHASE,
  RUBY_COLLECTION_COUNT,
};

// What a frame is running.
struct ruby_call {
  uint64_t code;
  uint64_t pc;
  uint64_t method;  // The entry of the method that it is, or is nested in.
  uint32_t kind;
  // Its code is the method's or was compiled with it, so they are freed as one.
  uint8_t is_part_of_method;
  uint8_t has_begun;
};

struct ruby_walk {
  struct cairn_ruby_layout layout;
  uint64_t thread;
  uint64_t frame;  // The next to take.
  uint64_t first_frame;
  uint64_t root_frame;  // It is a dummy.
  struct ruby_call call;
  // A hash of the process and of how far its collector has got; or 0.
  uint64_t era;
  // Of the method that was read last.
  uint64_t definition_code;
  uint64_t definition_name;
  uint64_t definition_serial;
  // For the loops that search.
  uint64_t cursor;
  uint64_t result;
  uint64_t symbols;
  // Control frames have a window of their own, since scopes lie elsewhere.
  uint64_t frames_start;
  uint64_t frames_size;
  uint64_t frames[CAIRN_RUNTIME_BUFFER / 8];
};

#endif  // CAIRN_BPF_RUNTIMES_RUBY_STATE_H_
