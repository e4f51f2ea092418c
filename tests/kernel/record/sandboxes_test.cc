// cairn inside what containers and units put around a process.

#include "tests/support/expectations.h"
#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Sandbox : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }
};

// Needs util-linux's programs, for which a guest has only busybox's.
class HostSandbox : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    if (getenv("CAIRN_EMULATED") != nullptr) GTEST_SKIP() << "not in a guest";
  }
};

TEST_F(Sandbox, APidNamespaceIsNamedWhereItHidesTheTarget) {
  const auto advice = HasSubstr("--pid=host");
  const Outcome doctor =
      Execute(kOwnPidNamespace + Arguments{CairnPath(), "doctor"});
  EXPECT_EQ(doctor.status, 0) << doctor;
  EXPECT_THAT(doctor.out, AllOf(advice, Not(HasSubstr("Ready"))));
  EXPECT_THAT(Record({"-d", "0.1"}, kOwnPidNamespace).outcome.err, advice);
  EXPECT_THAT(Record({"--", "true"}, kOwnPidNamespace).outcome.err,
              Not(advice));

  const Outcome outsider =
      Execute(kOwnPidNamespace + Arguments{CairnPath(), "record", "-o",
                                           "/dev/null", "-p", "54321"});
  EXPECT_EQ(outsider.status, 1);
  EXPECT_THAT(outsider.err, AllOf(HasSubstr("PID 54321"), advice));
}

TEST_F(HostSandbox, RootWithoutCapabilitiesIsNotSentToSudo) {
  const Arguments bare = {"setpriv", "--bounding-set=-all", "--inh-caps=-all",
                          CairnPath()};
  const auto advice = AllOf(HasSubstr("missing CAP_BPF and CAP_PERFMON"),
                            HasSubstr("--cap-add=BPF"), Not(HasSubstr("sudo")));
  const Outcome record =
      Execute(bare + Arguments{"record", "-o", "/dev/null", "--", "true"});
  EXPECT_EQ(record.status, 1);
  EXPECT_THAT(record.err, advice);
  const Outcome doctor = Execute(bare + Arguments{"doctor"});
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.out, advice);
}

TEST_F(Sandbox, DoctorNamesTheCallThatSeccompBlocks) {
  const Outcome doctor =
      Execute({WorkloadPath("without_perf_events"), CairnPath(), "doctor"});
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.out, HasSubstr("a seccomp filter blocks perf_event_open"));
}

// Each program is gone, and its addresses reused, before its samples are read.
TEST_F(HostSandbox, ATimeNamespaceShiftsNeitherMappingsNorWaits) {
  for (const char* offset : {"86400", "-10"}) {
    SCOPED_TRACE(offset);
    const Arguments shifted = {"unshare", "--fork",     "--time", "--monotonic",
                               offset,    "--boottime", offset};
    Recorder recorder({"--off-cpu", "--", "sh", "-c",
                       WorkloadPath("alpha") + " 0.2; sleep 0.5; exec " +
                           WorkloadPath("beta") + " 0.2"},
                      shifted);
    const Recorded recorded = recorder.Wait();
    EXPECT_GT(recorded.stacks.Count("main;alpha_outer;alpha_work"), 100U)
        << recorded;
    EXPECT_GT(recorded.stacks.Count("main;beta_outer;beta_work"), 100U)
        << recorded;
    const Folded waits =
        Folded::Export(recorder.path(), {"--metric", "off-cpu"});
    const double slept_us = waits.Matching("^sleep;.*nanosleep").Total();
    EXPECT_GT(slept_us, 480'000) << waits;
    EXPECT_LT(slept_us, recorded.info.at("duration_ns").get<double>() / 1000)
        << waits;
  }
}

}  // namespace
}  // namespace cairn::test
