// Sends a record of the shape that the test asks for, by the same functions as
// the real programs.

#include "bpf/emit.h"

#define MAX_PAYLOAD 64

struct scratch_map test_scratch SEC(".maps");

static long add_frame(uint32_t index, struct cairn_sample** sample) {
  uint64_t place = index;
  barrier_var(place);
  if (place >= settings.max_depth + CAIRN_MAX_KERNEL_FRAMES) return 1;
  uint64_t* frames = (*sample)->frames;
  frames[place] = ~place;
  return 0;
}

SEC("raw_tp")
int send_record(const uint64_t* arguments) {
  const uint32_t zero = 0;
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&test_scratch, &zero);
  if (!scratch) return 1;
  struct cairn_sample* sample = &scratch->sample;
  sample->head = (struct cairn_sample_head){.kind = CAIRN_RECORD_CALL,
                                            .user_frames = arguments[0],
                                            .kernel_frames = arguments[1],
                                            .payload_size = arguments[2]};
  bpf_loop(arguments[0] + arguments[1], add_frame, (void*)&sample, 0);
  uint8_t* payload = sample_payload(sample);
  if (!payload) return 1;
  for (int i = 0; i < MAX_PAYLOAD; ++i) payload[i] = 'A' + i;
  emit_sample(sample, MAX_PAYLOAD);
  return 0;
}
