// Who ends a wait.

#include <sys/stat.h>

#include <filesystem>
#include <sstream>

#include "tests/kernel/off_cpu/waits.h"

namespace cairn::test {
namespace {

using testing::HasSubstr;

class Wakers : public OffCpu {
 protected:
  // The blocked time, with its wakers.
  Folded Record(const Arguments& arguments, const Arguments& prefix = {}) {
    Recorder recorder(Arguments{"--off-cpu", "--wakers"} +
                          Arguments{"--", WorkloadPath("waker")} + arguments,
                      prefix);
    recorded_ = recorder.Wait();
    std::filesystem::copy_file(
        recorder.path(), profile_,
        std::filesystem::copy_options::overwrite_existing);
    return Folded::Export(profile_, {"--wakers", "--states"}).With("[blocked]");
  }

  void ExpectHolders(const Folded& blocked, double tolerance) {
    double measured[2] = {};
    std::istringstream(recorded_.outcome.out) >> measured[0] >> measured[1];
    const Folded waits = blocked.With("want_lock");
    const double runnable =
        Folded::Export(profile_, {"--metric", "off-cpu", "--states"})
            .With("want_lock")
            .Count("[runnable]");
    const Folded woken = waits.With("[woken by];waker;_start");
    const char* const holders[] = {"main;contend;hold_briefly;hold",
                                   "main;contend;hold_long;hold"};
    for (const int i : {0, 1}) {
      EXPECT_LT(woken.Count(holders[i]), measured[i] * 1.02 + 1000) << waits;
      EXPECT_GT(woken.Count(holders[i]) + runnable,
                measured[i] * (1 - tolerance) - 1000)
          << waits;
    }
    EXPECT_GT(woken.Matching(R"(;hold;.*futex.*;try_to_wake_up;\[blocked\]$)")
                  .Total(),
              waits.Total() * 0.98)
        << waits;
  }

  TempDir folder_;
  const std::string profile_ = folder_ / "profile.cairn";
  Recorded recorded_;
};

TEST_F(Wakers, AContendedLockLeadsToItsHolders) {
  ExpectHolders(Record({"contend"}), 0.1);
  EXPECT_THAT(recorded_.outcome.err, HasSubstr("cairn report --wakers"));
  EXPECT_EQ(
      Folded::Export(profile_, {"--metric", "off-cpu"}).Count("[woken by]"), 0);
  const Folded merged = [&] {
    const std::string twice = folder_ / "twice.cairn";
    EXPECT_EQ(Cairn({"merge", "-o", twice, profile_, profile_}).status, 0);
    return Folded::Export(twice, {"--wakers"});
  }();
  EXPECT_NEAR(merged.With("want_lock").Count("hold_long"),
              2 * Folded::Export(profile_, {"--wakers"})
                      .With("want_lock")
                      .Count("hold_long"),
              10);
}

// Thinning decides at the wake-up which waits will be kept.
TEST_F(Wakers, EachWaitThatThinningKeepsHasOne) {
  Recorder recorder(Arguments{"--off-cpu", "--wakers", "--off-cpu-threshold",
                              "100000", "--", WorkloadPath("waker"),
                              "contend"});
  recorder.Wait();
  const Folded waits = Folded::Export(recorder.path(), {"--wakers", "--states"})
                           .With("want_lock")
                           .With("[blocked]");
  EXPECT_GE(waits.Total(), 100'000);
  EXPECT_EQ(waits.Share("[woken by];waker;_start"), 1) << waits;
}

TEST_F(Wakers, AllPartsOfALongWaitHaveIt) {
  const Folded blocked = Record({"hog"});
  ExpectHolders(blocked, 0.5);
  EXPECT_GT(blocked.With("want_lock").Count("hold_long"), 2'300'000) << blocked;
  EXPECT_GT(blocked.Count("wait_for_ever"), 2'300'000) << blocked;
}

TEST_F(Wakers, AnInterruptIsNotTheTaskThatItCameUpon) {
  const Folded naps = Record({"nap"}).With("nap_beside_spinner;usleep");
  EXPECT_GT(naps.Total(), 200'000);
  EXPECT_GT(
      naps.Matching(
              R"(\[woken by\];\[interrupt\];(sysvec_|el._interrupt).*;hrtimer_wakeup;)")
          .Total(),
      naps.Total() * 0.98)
      << naps;
  EXPECT_EQ(
      naps.Matching(
              R"(\[woken by\].*(be_interrupted|read_zero|vfs_read|waker))")
          .Total(),
      0)
      << naps;
}

TEST_F(Wakers, OneOutsideTheTargetIsNamedOnlyIfItIsVisible) {
  const std::string fifo = folder_ / "fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  std::filesystem::copy_file(WorkloadPath("waker"), folder_ / "outsider");
  for (const bool is_visible : {true, false}) {
    const Subprocess outsider({folder_ / "outsider", "write", fifo});
    const Folded reads =
        Record({"read", fifo}, is_visible ? Arguments() : kOwnPidNamespace)
            .With("read_fifo");
    EXPECT_GT(reads.Total(), 100'000) << reads;
    const char* const waker =
        is_visible ? R"(\[woken by\];outsider;_start;.*;main;write_fifo;)"
                   : R"(\[woken by\];\[hidden\];\[blocked\]$)";
    EXPECT_GT(reads.Matching(waker).Total(), reads.Total() * 0.95) << reads;
    EXPECT_EQ(
        folder_.Read("profile.cairn").find("outsider") != std::string::npos,
        is_visible);
  }
}

TEST_F(Wakers, NeedTheirFlags) {
  EXPECT_THAT(Cairn({"record", "--wakers", "--", "true"}).err,
              HasSubstr("needs --off-cpu"));
  Recorder recorder({"--off-cpu", "--", "sleep", "0.05"});
  recorder.Wait();
  EXPECT_THAT(Cairn({"report", "--wakers", recorder.path()}).err,
              HasSubstr("has no wakers"));
}

}  // namespace
}  // namespace cairn::test
