#include <linux/perf_event.h>

#include "cairn/record.h"
#include "cairn/stop_reason.h"
#include "tests/support/expectations.h"
#include "userspace/base/byte_writer.h"
#include "userspace/events/record_decoder.h"
#include "userspace/events/task_event.h"

namespace cairn {
namespace {

template <typename Record>
absl::string_view BytesOf(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof(record)};
}

constexpr cairn_sample kPausedSample = {
    {.kind = CAIRN_RECORD_CPU_SAMPLE,
     .stop_reason = CAIRN_STOP_RULE_NOT_LOADED,
     .user_frames = 1,
     .tid = 7},
    {0x5000}};

void SendCopy(RecordDecoder& decoder, uint32_t tid, uint8_t first_byte) {
  decoder.Decode(BytesOf(cairn_paused_walk{
      .kind = CAIRN_RECORD_PAUSED_WALK, .tid = tid, .walk = {.pc = 0x5000}}));
  decoder.Decode(BytesOf(cairn_stack_page{.kind = CAIRN_RECORD_STACK_PAGE,
                                          .tid = tid,
                                          .address = 0x9000,
                                          .bytes = {first_byte}}));
}

TEST(RecordDecoder, GivesEachThreadItsOwnStackCopyOnce) {
  RecordDecoder decoder;
  SendCopy(decoder, 7, 70);
  SendCopy(decoder, 8, 80);
  const StackCopy* copy = decoder.Decode(BytesOf(kPausedSample))->stack_copy;
  ASSERT_NE(copy, nullptr);
  uint64_t word = 0;
  EXPECT_TRUE(copy->ReadWord(0x9000, &word));
  EXPECT_EQ(word, 70U);
  EXPECT_FALSE(copy->ReadWord(0xa000, &word));
  EXPECT_FALSE(copy->ReadWord(0x8ff8, &word));
  EXPECT_EQ(decoder.Decode(BytesOf(kPausedSample))->stack_copy, nullptr);
}

TEST(RecordDecoder, ASampleThatInterruptsAnotherLeavesItItsCopy) {
  RecordDecoder decoder;
  SendCopy(decoder, 7, 70);
  cairn_sample without_copy = kPausedSample;
  without_copy.head.time_ns += 1;
  EXPECT_EQ(decoder.Decode(BytesOf(without_copy))->stack_copy, nullptr);
  SendCopy(decoder, 7, 71);
  for (const uint64_t expected : {71, 70}) {
    const StackCopy* copy = decoder.Decode(BytesOf(kPausedSample))->stack_copy;
    ASSERT_NE(copy, nullptr);
    uint64_t word = 0;
    EXPECT_TRUE(copy->ReadWord(0x9000, &word));
    EXPECT_EQ(word, expected);
  }
}

TEST(RecordDecoder, DropsACopyWhoseSampleNeverCame) {
  RecordDecoder decoder;
  SendCopy(decoder, 7, 70);
  decoder.DropOrphans();
  decoder.DropOrphans();
  EXPECT_EQ(decoder.Decode(BytesOf(kPausedSample))->stack_copy, nullptr);
}

TEST(RecordDecoder, CountsARecordWhoseFramesDoNotFit) {
  RecordDecoder decoder;
  cairn_sample sample = kPausedSample;
  sample.head.kernel_frames = 1;
  EXPECT_FALSE(decoder.Decode(BytesOf(sample)));
  EXPECT_FALSE(decoder.Decode(""));
  EXPECT_EQ(decoder.malformed(), 2U);
}

std::string ForkRecord(uint32_t pid, uint32_t tid) {
  ByteWriter record;
  record.Write(perf_event_header{PERF_RECORD_FORK, 0, 40});
  for (const uint32_t id : {pid, 3U, tid, 3U}) record.U32(id);
  record.U64(0);
  record.U64(123);
  return record.bytes();
}

TEST(TaskEvent, OnlyVisibleProcessesCount) {
  const std::optional<TaskEvent> fork = DecodePerfRecord(ForkRecord(5, 5));
  ASSERT_TRUE(fork);
  EXPECT_EQ(std::tuple(fork->pid, fork->parent_pid, fork->time_ns),
            std::tuple(5, 3, 123));
  EXPECT_FALSE(DecodePerfRecord(ForkRecord(5, 6)));
  EXPECT_FALSE(DecodePerfRecord(ForkRecord(0, 0)));
}

TEST(TaskEvent, ABuildIdFlagThatAnotherToolLeftIsIgnored) {
  ByteWriter record;
  record.Write(
      perf_event_header{PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID, 88});
  for (const uint32_t id : {5, 5}) record.U32(id);
  for (const uint64_t field : {0x1000, 0x2000, 0}) record.U64(field);
  for (const uint32_t device : {8, 1}) record.U32(device);
  for (const uint64_t field : {77, 3, 0}) record.U64(field);
  record.Bytes({"/bin/sh", 8});
  record.U64(123);
  const MappingReport mapping = DecodePerfRecord(record.bytes())->mapping;
  EXPECT_EQ(std::tuple(mapping.device, mapping.inode, mapping.generation,
                       mapping.path),
            std::tuple(0x801, 77, 3, "/bin/sh"));
}

}  // namespace
}  // namespace cairn
