#include "tests/support/expectations.h"
#include "userspace/capture/perf/cpu_set.h"
#include "userspace/capture/perf/perf_event.h"
#include "userspace/capture/ring_bytes.h"

namespace cairn {
namespace {

TEST(CpuSet, ReadsListsAsTheKernelAndPeopleWriteThem) {
  EXPECT_EQ(*ParseCpuList("0,2-4\n"), CpuSet({0, 2, 3, 4}));
  for (const char* wrong : {"", "a", "3-1", "-1", "1,,2", "0-99999999"}) {
    EXPECT_FALSE(ParseCpuList(wrong).ok()) << wrong;
  }
}

TEST(Sampling, OnlyClocksHaveAFixedPeriodAtAFrequency) {
  EXPECT_EQ((Sampling{*FindEventType("cpu-clock"), 1000}.FixedPeriod()),
            1000000U);
  EXPECT_EQ((Sampling{*FindEventType("faults"), 1000}.FixedPeriod()), 0U);
  EXPECT_EQ((Sampling{*FindEventType("faults"), 1000, 7}.FixedPeriod()), 7U);
}

TEST(RingBytes, JoinsARecordThatWraps) {
  RingBytes ring("01234567", 8);
  EXPECT_EQ(ring.Record(17, 3), "123");
  EXPECT_EQ(ring.Record(22, 5), "67012");
}

}  // namespace
}  // namespace cairn
