#include <vector>

#include "cairn/record.h"
#include "tests/support/expectations.h"
#include "tests/unit/recorder/ring_writer.h"
#include "userspace/capture/buffer_plan.h"
#include "userspace/capture/merged_rings.h"

namespace cairn::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

BufferPlan PlanFor(const char* event, uint64_t hertz, const char* cpus,
                   CaptureOptions options = {}) {
  options.sampling = {*FindEventType(event), hertz};
  return PlanBuffers(options, *ParseCpuList(cpus));
}

TEST(BufferPlan, NoTwoCpusShareARingIfSamplesMayComeAsNmis) {
  EXPECT_THAT(PlanFor("cycles", 99, "2,200-201").rings,
              ElementsAre(CpuSet{2}, CpuSet{200}, CpuSet{201}));
}

TEST(BufferPlan, TimersShareARingUntilTheyAreFast) {
  EXPECT_THAT(PlanFor("cpu-clock", 99, "0-255").rings,
              ElementsAre(SizeIs(256)));
  EXPECT_THAT(PlanFor("cpu-clock", 999, "0-255").rings,
              testing::AllOf(SizeIs(8), testing::Each(SizeIs(32))));
}

TEST(BufferPlan, TheAgentsRingGrowsWithTheHost) {
  EXPECT_EQ(
      PlanFor("cpu-clock", 19, "0-255", {.is_continuous = true}).ring_size,
      8 * PlanFor("cpu-clock", 19, "0-1", {.is_continuous = true}).ring_size);
}

TEST(BufferPlan, AChosenSizeIsSharedOutDownToAMebibyte) {
  EXPECT_EQ(PlanFor("cycles", 99, "0-3", {.ring_size = 64 << 20}).ring_size,
            16 << 20);
  EXPECT_EQ(PlanFor("cycles", 99, "0-3", {.ring_size = 1 << 20}).ring_size,
            1 << 20);
}

class Merging : public testing::Test {
 protected:
  Merging() {
    for (const RingWriter& ring : rings_) merged_.Add(ring.Reader());
  }

  void Send(int ring, uint8_t kind, uint64_t time_ns, bool is_busy = false) {
    const cairn_sample_head head{.kind = kind, .time_ns = time_ns};
    ASSERT_TRUE(rings_[ring].Write(
        {reinterpret_cast<const char*>(&head), sizeof(head)}, is_busy));
  }
  void Sample(int ring, uint64_t time_ns) {
    Send(ring, CAIRN_RECORD_CPU_SAMPLE, time_ns);
  }

  std::vector<uint64_t> Drain(int64_t now_ns, bool ends_whole = true) {
    std::vector<uint64_t> times;
    const bool is_whole = merged_.Drain(now_ns, [&](absl::string_view record) {
      times.push_back(
          reinterpret_cast<const cairn_sample_head*>(record.data())->time_ns);
    });
    EXPECT_EQ(is_whole, ends_whole);
    return times;
  }

  RingWriter rings_[2] = {RingWriter(1 << 16), RingWriter(1 << 16)};
  MergedRings merged_;
};

TEST_F(Merging, GoesByTimeAndLeavesWhatIsLaterThanTheCall) {
  for (const int time : {10, 40, 60}) Sample(0, time);
  for (const int time : {20, 30, 50}) Sample(1, time);
  EXPECT_THAT(Drain(45), ElementsAre(10, 20, 30, 40));
  EXPECT_THAT(Drain(100), ElementsAre(50, 60));
  EXPECT_THAT(Drain(200), IsEmpty());
}

TEST_F(Merging, ADefinitionComesBeforeAnotherRingsLaterSample) {
  Sample(0, 10);
  // Its bytes there are no time.
  Send(0, CAIRN_RECORD_DEFINITION, 999);
  Sample(0, 30);
  Sample(1, 20);
  EXPECT_THAT(Drain(100), ElementsAre(10, 999, 20, 30));
}

TEST_F(Merging, NothingPassesARecordThatIsStillBeingWritten) {
  Sample(0, 10);
  Send(0, CAIRN_RECORD_CPU_SAMPLE, 20, /*is_busy=*/true);
  Sample(1, 30);
  EXPECT_THAT(Drain(100, /*ends_whole=*/false), ElementsAre(10));
  rings_[0].Commit();
  EXPECT_THAT(Drain(100), ElementsAre(20, 30));
}

}  // namespace
}  // namespace cairn::test
