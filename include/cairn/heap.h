#ifndef CAIRN_INCLUDE_CAIRN_HEAP_H_
#define CAIRN_INCLUDE_CAIRN_HEAP_H_

// What BPF and userspace share about the heap.

#include "cairn/layout.h"

// What a probed instruction is. Most begin a function with these first
// arguments. Those that bring a block come before CAIRN_HEAP_FREE.
enum cairn_heap_site {
  CAIRN_HEAP_MALLOC,          // size
  CAIRN_HEAP_CALLOC,          // count, size
  CAIRN_HEAP_MEMALIGN,        // alignment, size
  CAIRN_HEAP_POSIX_MEMALIGN,  // where to put the block, alignment, size
  CAIRN_HEAP_REALLOC,         // block, size
  CAIRN_HEAP_REALLOCARRAY,    // block, count, size
  CAIRN_HEAP_FREE,            // block
  // The return instruction of a function that must not have a return probe.
  CAIRN_HEAP_EXIT,
  // Here a process may be about to use an allocator that has no probes yet.
  CAIRN_HEAP_LOADED,  // The dynamic linker has mapped libraries.
  CAIRN_HEAP_EXEC,    // The first argument is the path of a program.
  // The kernel puts breakpoints even in a file that is mapped only to be read.
  CAIRN_HEAP_MMAP,
};

// The payload of a CAIRN_RECORD_ALLOCATION, whose weight is in bytes.
struct cairn_allocation {
  uint64_t id;       // Its value in the table of blocks, until it is freed.
  uint64_t objects;  // How many blocks it stands for.
  uint32_t owner;    // The process whose heap it is in.
  uint32_t padding;
};
CAIRN_ASSERT_SIZE(cairn_allocation, 24);
CAIRN_ASSERT_OFFSET(cairn_allocation, objects, 8);
CAIRN_ASSERT_OFFSET(cairn_allocation, owner, 16);

// The table holds the sampled blocks that have not been freed. At the default
// interval, that is enough for a heap of 128 GiB.
#define CAIRN_MOST_BLOCKS (1 << 18)

struct cairn_block {
  uint64_t address_space;  // As in cairn_sample_head.
  uint64_t address;
};
CAIRN_ASSERT_SIZE(cairn_block, 16);

// A thread that waits in its probe until userspace has looked at its files.
struct cairn_hold {
  uint64_t ticket;
  uint64_t address;     // Of the program's path, or of the new mapping.
  uint32_t site;        // One of the last three.
  uint32_t descriptor;  // Of the mapped file.
  uint32_t pid;
  uint32_t tid;
};
CAIRN_ASSERT_SIZE(cairn_hold, 32);
CAIRN_ASSERT_OFFSET(cairn_hold, address, 8);
CAIRN_ASSERT_OFFSET(cairn_hold, site, 16);
CAIRN_ASSERT_OFFSET(cairn_hold, descriptor, 20);
CAIRN_ASSERT_OFFSET(cairn_hold, pid, 24);
CAIRN_ASSERT_OFFSET(cairn_hold, tid, 28);

#define CAIRN_HOLD_RING_SIZE (1 << 16)
#define CAIRN_HOLD_ANSWERS 1024

// Userspace writes this in place.
struct cairn_heap_control {
  uint64_t interval;  // In bytes. While it is 0, the probes do nothing.
  // Set by a thread that waited in vain. No other waits until it is cleared.
  uint64_t is_reader_stuck;
  uint64_t answered[CAIRN_HOLD_ANSWERS];  // Tickets, by their remainders.
};
CAIRN_ASSERT_SIZE(cairn_heap_control, 8208);

#endif  // CAIRN_INCLUDE_CAIRN_HEAP_H_
