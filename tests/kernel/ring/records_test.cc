#include <bpf/bpf.h>

#include "absl/cleanup/cleanup.h"
#include "cairn/record.h"
#include "cairn/scratch.h"
#include "cairn/settings.h"
#include "records_bpf.skel.h"
#include "tests/support/expectations.h"
#include "userspace/capture/sample_ring.h"
#include "userspace/events/record_decoder.h"

namespace cairn {
namespace {

constexpr uint32_t kRingSize = 256 << 10;
constexpr uint32_t kMaxPayload = 64;

void SendAndCheck(int program, SampleRing& ring, uint64_t user, uint64_t kernel,
                  uint64_t payload) {
  SCOPED_TRACE(testing::Message() << user << "+" << kernel << "+" << payload);
  const uint64_t arguments[] = {user, kernel, payload};
  bpf_test_run_opts run{
      .sz = sizeof(run), .ctx_in = arguments, .ctx_size_in = sizeof(arguments)};
  ASSERT_EQ(bpf_prog_test_run_opts(program, &run), 0);
  ASSERT_EQ(run.retval, 0U);

  int records = 0;
  ring.Drain([&](absl::string_view record) {
    ++records;
    EXPECT_EQ(record.size() % 8, 0U);
    RecordDecoder decoder;
    const std::optional<SampleEvent> sample = decoder.Decode(record);
    ASSERT_TRUE(sample);
    ASSERT_EQ(sample->user_frames.size(), user);
    ASSERT_EQ(sample->kernel_frames.size(), kernel);
    ASSERT_EQ(sample->payload.size(), payload);
    for (uint64_t i = 0; i < user; ++i)
      ASSERT_EQ(sample->user_frames[i], NativeFrame(~i));
    for (uint64_t i = 0; i < kernel; ++i) {
      ASSERT_EQ(sample->kernel_frames[i], KernelFrame(~(user + i)));
    }
    for (uint64_t i = 0; i < payload; ++i) {
      ASSERT_EQ(sample->payload[i], static_cast<char>('A' + i));
    }
  });
  EXPECT_EQ(records, 1);
}

// The largest records are half of this ring, so many of them also wrap.
TEST(Records, TheLastFrameAndThePayloadArriveIntact) {
  REQUIRE_ROOT();
  records_bpf* object = records_bpf__open();
  ASSERT_NE(object, nullptr);
  const absl::Cleanup destroy = [&] { records_bpf__destroy(object); };
  object->rodata->settings = {.ring_size = kRingSize,
                              .max_depth = CAIRN_MAX_USER_FRAMES};
  bpf_map__set_max_entries(object->maps.ring, kRingSize);
  bpf_map__set_value_size(
      object->maps.test_scratch,
      cairn_scratch_size(CAIRN_MAX_USER_FRAMES, kMaxPayload));
  ASSERT_EQ(records_bpf__load(object), 0);
  ASSERT_OK_AND_ASSIGN(
      SampleRing ring,
      SampleRing::Map(bpf_map__fd(object->maps.ring), kRingSize));
  for (const uint64_t user : {0, 1, 2, 7, CAIRN_MAX_USER_FRAMES}) {
    for (const uint64_t kernel : {0, 1, 4, CAIRN_MAX_KERNEL_FRAMES}) {
      for (const uint64_t payload : {0U, 1U, 13U, kMaxPayload}) {
        SendAndCheck(bpf_program__fd(object->progs.send_record), ring, user,
                     kernel, payload);
      }
    }
  }
}

}  // namespace
}  // namespace cairn
