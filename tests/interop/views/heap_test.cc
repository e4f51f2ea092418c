// The heap's metrics and the wakers, through each reading command.

#include <nlohmann/json.hpp>
#include <string>

#include "tests/interop/views/saved_profiles.h"

namespace cairn::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

class HeapViews : public SavedProfiles {
 protected:
  // `parse` frees its 300 MB. `cache` keeps what it asks for, in blocks of 1
  // kB.
  std::string SaveHeap(const std::string& name, uint64_t cached_megabytes) {
    ProfileSketch sketch;
    sketch.profile.info.Set(Property::kAllocInterval, "1000000");
    const auto add = [&](const char* stack, SampleKind bytes,
                         SampleKind objects, uint64_t megabytes) {
      if (megabytes == 0) return;
      sketch.Add(
          stack,
          {.kind = bytes, .count = megabytes, .weight = megabytes * 1'000'000});
      sketch.Add(
          stack,
          {.kind = objects, .count = megabytes, .weight = megabytes * 1000});
    };
    sketch.In("app").Run("main|parse", 7);
    const char* const cache =
        "main|cache|std::vector<int>::push_back|operator new";
    add("main|parse", SampleKind::kAllocated, SampleKind::kAllocatedObjects,
        300);
    add(cache, SampleKind::kAllocated, SampleKind::kAllocatedObjects,
        cached_megabytes);
    add(cache, SampleKind::kLive, SampleKind::kLiveObjects, cached_megabytes);
    return Save(name, sketch);
  }

  const std::string leaky_ = SaveHeap("leaky.cairn", 100);
};

TEST_F(HeapViews, TablesCountBytesForTheProgramsOwnFunction) {
  EXPECT_THAT(
      RowsOf(Output({"report", "--metric", "alloc", leaky_})),
      testing::IsSupersetOf({"alloc: 400.0 MB, estimated from 400 samples",
                             "75.00% 75.00% 300.0 MB app parse",
                             "25.00% 25.00% 100.0 MB app cache"}));
  EXPECT_THAT(RowsOf(Output({"report", "--metric", "live-objects", leaky_})),
              Contains("100.00% 100.00% 100,000 app cache"));
  const auto info = nlohmann::json::parse(Output({"info", "--json", leaky_}));
  EXPECT_EQ(info["samples"], 407);
  EXPECT_EQ(info["live_bytes"], 100'000'000);
  EXPECT_THAT(Cairn({"report", "--metric", "live", two_seconds_}).err,
              HasSubstr("record with --alloc"));
}

TEST_F(HeapViews, MergeAndPprofKeepEveryMetric) {
  const std::string twice = folder_ / "twice.cairn";
  const std::string pprof = folder_ / "twice.pb.gz";
  ASSERT_EQ(Cairn({"merge", "-o", twice, leaky_, leaky_}).status, 0);
  Output({"export", "-o", pprof, twice});
  for (const std::string& file : {twice, pprof}) {
    for (const auto& [metric, ending] :
         {std::pair("cpu", "parse 14\n"),
          std::pair("alloc", "parse 600000000\n"),
          std::pair("live", "new 200000000\n"),
          std::pair("alloc-objects", "parse 600000\n"),
          std::pair("live-objects", "new 200000\n")}) {
      EXPECT_THAT(Output({"export", "-f", "folded", "--metric", metric, file}),
                  testing::EndsWith(ending));
    }
  }
}

TEST_F(HeapViews, PicturesSayBytes) {
  EXPECT_THAT(Output({"export", "-f", "svg", "--metric", "live", leaky_}),
              HasSubstr("100.0 MB"));
  EXPECT_THAT(
      Output({"export", "-f", "speedscope", "--metric", "live", leaky_}),
      HasSubstr(R"("unit":"bytes","startValue":0,"endValue":100000000)"));
}

TEST_F(HeapViews, DiffJudgesBytesByHowManyWereSampled) {
  const auto gate = [&](const std::string& before, const std::string& after) {
    return Cairn(
        {"diff", "--metric", "live", "--fail-above", "5", before, after});
  };
  EXPECT_EQ(gate(leaky_, SaveHeap("noise.cairn", 115)).status, 0);
  EXPECT_EQ(gate(leaky_, SaveHeap("worse.cairn", 200)).status, 3);
  const std::string tight = SaveHeap("tight.cairn", 0);
  const Outcome first_leak = gate(tight, leaky_);
  EXPECT_EQ(first_leak.status, 3) << first_leak;
  EXPECT_THAT(first_leak.out, HasSubstr("from 0 B to 100.0 MB"));
  EXPECT_EQ(gate(leaky_, tight).status, 0);
  EXPECT_EQ(gate(tight, tight).status, 0);
}

TEST_F(SavedProfiles, AWaitGoesOnToItsWakerOnlyIfAsked) {
  ProfileSketch sketch;
  sketch.In(7, 8, "holder", "pool")
      .Run("main|update|pthread_mutex_unlock|k:try_to_wake_up", 1);
  const Sample waker = *sketch.profile.samples.begin();
  sketch.In("app")
      .Add("main|lookup|k:futex_wait",
           {.kind = SampleKind::kBlocked,
            .waker_stop_reason = CAIRN_STOP_DEPTH_LIMIT,
            .weight = 3000,
            .waker = waker.thread,
            .waker_stack = waker.stack})
      .Wait("main|lookup|k:futex_wait", SampleKind::kBlocked, 1000);
  const std::string file = Save("woken.cairn", sketch);
  EXPECT_EQ(Output({"export", "-f", "folded", "--metric", "off-cpu", file}),
            "app;main;lookup;futex_wait 4\n");
  EXPECT_EQ(Output({"export", "-f", "folded", "--wakers", "--threads",
                    "--focus", "update", file}),
            "app;app;main;lookup;futex_wait;[woken "
            "by];holder;pool;[truncated];main;update;"
            "pthread_mutex_unlock;try_to_wake_up 3\n");
  EXPECT_THAT(
      RowsOf(Output({"report", "--wakers", file})),
      Contains("75.00% 75.00% 3 us 3 us 0 us pthread_mutex_unlock app update"));
}

}  // namespace
}  // namespace cairn::test
