#ifndef CAIRN_INCLUDE_CAIRN_CALL_PAYLOAD_H_
#define CAIRN_INCLUDE_CAIRN_CALL_PAYLOAD_H_

// What a probe at a function's entry is told to copy, and what it sends.

#include "cairn/layout.h"

#define CAIRN_CALL_REGISTERS 32
#define CAIRN_CALL_FLOAT_REGISTERS 8
#define CAIRN_CALL_FLOAT_BYTES 16
#define CAIRN_CALL_MAX_READS 64
#define CAIRN_CALL_MAX_READ_BYTES 1024
#define CAIRN_CALL_MEMORY_BYTES 7168

// Sent only as far as the site's plan fills `memory`.
struct cairn_call_payload {
  uint32_t site;
  uint32_t has_floats;
  uint64_t reads_done;  // A bit for each read of the plan that worked.
  uint64_t registers[CAIRN_CALL_REGISTERS];  // In DWARF's order.
  uint8_t floats[CAIRN_CALL_FLOAT_REGISTERS][CAIRN_CALL_FLOAT_BYTES];
  uint8_t memory[CAIRN_CALL_MEMORY_BYTES];
};
CAIRN_ASSERT_SIZE(cairn_call_payload, 7568);
CAIRN_ASSERT_OFFSET(cairn_call_payload, has_floats, 4);
CAIRN_ASSERT_OFFSET(cairn_call_payload, reads_done, 8);
CAIRN_ASSERT_OFFSET(cairn_call_payload, registers, 16);
CAIRN_ASSERT_OFFSET(cairn_call_payload, floats, 272);
CAIRN_ASSERT_OFFSET(cairn_call_payload, memory, 400);

// Copies the target's memory. The address comes from the payload itself, so a
// read can follow a register or a pointer that an earlier read brought.
struct cairn_call_read {
  int64_t displacement;
  uint16_t address_at;  // In the payload, as is `to`.
  uint16_t to;
  uint16_t size;
  uint16_t is_string;  // Ends after a NUL, which it always has.
};
CAIRN_ASSERT_SIZE(cairn_call_read, 16);
CAIRN_ASSERT_OFFSET(cairn_call_read, address_at, 8);
CAIRN_ASSERT_OFFSET(cairn_call_read, to, 10);
CAIRN_ASSERT_OFFSET(cairn_call_read, size, 12);
CAIRN_ASSERT_OFFSET(cairn_call_read, is_string, 14);

// One for each probed address.
struct cairn_call_plan {
  uint16_t payload_size;  // A multiple of 8.
  uint16_t read_count;
  uint32_t wants_floats;
  struct cairn_call_read reads[CAIRN_CALL_MAX_READS];
};
CAIRN_ASSERT_SIZE(cairn_call_plan, 1032);
CAIRN_ASSERT_OFFSET(cairn_call_plan, read_count, 2);
CAIRN_ASSERT_OFFSET(cairn_call_plan, wants_floats, 4);
CAIRN_ASSERT_OFFSET(cairn_call_plan, reads, 8);

#define CAIRN_NO_CALL_LIMIT INT64_MAX

// Userspace may change this while the probes are in place.
struct cairn_call_filter {
  int64_t calls_left;  // Nothing is taken unless it is above 0.
};
CAIRN_ASSERT_SIZE(cairn_call_filter, 8);

// The verifier cannot tell that a read which starts in the payload also ends in
// it, so a scratch area has this much room for one.
#define CAIRN_CALL_PAYLOAD_ROOM \
  (sizeof(struct cairn_call_payload) + CAIRN_CALL_MAX_READ_BYTES)

#endif  // CAIRN_INCLUDE_CAIRN_CALL_PAYLOAD_H_
