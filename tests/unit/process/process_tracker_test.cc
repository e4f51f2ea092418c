#include "userspace/process/process_tracker.h"

#include "tests/support/expectations.h"

namespace cairn {
namespace {

// Above the kernel's limit, so that /proc knows nothing of them.
constexpr uint32_t kParent = 5'000'001;
constexpr uint32_t kChild = 5'000'002;
constexpr uint64_t kCode = 0x400000;

class Tracking : public testing::Test {
 protected:
  using Kind = TaskEvent::Kind;

  void Send(Kind kind, int64_t time, uint32_t pid) {
    events_.push_back({kind, time, time + 10, pid, pid, kParent});
  }
  void Map(int64_t time, uint32_t pid, const std::string& path,
           uint64_t start = kCode) {
    Send(Kind::kMapping, time, pid);
    events_.back().mapping = {RuntimeAddress(start), RuntimeAddress(start + 1),
                              FileOffset(0), path};
  }
  std::string PathAt(uint64_t time, uint32_t pid, uint64_t address = kCode,
                     uint64_t token = 0) {
    const Process* process =
        tracker_.At({.pid = pid, .tid = pid, .address_space = token}, time);
    if (process == nullptr) return "lost";
    const Mapping* mapping = process->memory.Find(RuntimeAddress(address));
    return mapping == nullptr ? "none" : mapping->file->path;
  }

  std::vector<TaskEvent> events_;
  std::vector<uint32_t> gone_;
  BinaryStore binaries_{16};
  ProcessTracker tracker_{
      binaries_,
      {.drain = [this](auto& events) { events = std::exchange(events_, {}); },
       .is_target = [](uint32_t) { return false; },
       .on_replace = [](const Process&) {},
       .on_gone = [this](uint32_t pid) { gone_.push_back(pid); }}};
};

TEST_F(Tracking, ASampleMeetsTheMappingsOfItsMoment) {
  // Each CPU has its own ring, so events come in no order.
  Map(60, kChild, "/second");
  Send(Kind::kExec, 10, kParent);
  Map(20, kParent, "/first");
  Send(Kind::kFork, 30, kChild);
  Send(Kind::kExec, 50, kChild);
  EXPECT_EQ(PathAt(40, kChild), "/first");
  EXPECT_EQ(PathAt(55, kChild), "none");
  EXPECT_EQ(PathAt(70, kChild), "/second");
  EXPECT_EQ(PathAt(70, kParent), "/first");
}

TEST_F(Tracking, NothingFromBeforeALossIsTrusted) {
  Send(Kind::kExec, 10, kParent);
  Map(20, kParent, "/first");
  Send(Kind::kLoss, 30, 0);
  EXPECT_EQ(PathAt(25, kParent), "/first");
  EXPECT_EQ(PathAt(35, kParent), "lost");
  EXPECT_EQ(PathAt(45, kParent), "none");
}

TEST_F(Tracking, AStampVouchesOnlyIfItIsFromBeforeTheLoss) {
  const auto is_trusted = [&](uint32_t pid, int64_t time) {
    return tracker_.At({.pid = pid, .tid = pid, .mapping_stamp = 7}, time) !=
           nullptr;
  };
  for (const uint32_t pid : {kParent, kChild}) Send(Kind::kExec, 10, pid);
  EXPECT_TRUE(is_trusted(kParent, 20));
  EXPECT_TRUE(is_trusted(kChild, 32));
  // It is reported late, and has not ended.
  events_.push_back({Kind::kLoss, 30, INT64_MAX});
  const int64_t later = MonotonicNanos() + kNanosPerSecond;
  EXPECT_TRUE(is_trusted(kParent, later));
  EXPECT_FALSE(is_trusted(kChild, later));
}

TEST_F(Tracking, AnExecThatWasMissedShowsInTheToken) {
  Send(Kind::kExec, 10, kParent);
  Map(20, kParent, "/first");
  EXPECT_EQ(PathAt(30, kParent, kCode, 1), "/first");
  EXPECT_EQ(PathAt(40, kParent, kCode, 2), "none");
}

TEST_F(Tracking, ASnapshotLeavesOutWhatWasMappedAfterTheSample) {
  const auto ours = reinterpret_cast<uint64_t>(&ReadClock);
  Map(20, getpid(), "/later", ours);
  EXPECT_EQ(PathAt(10, getpid(), ours), "none");
  EXPECT_THAT(PathAt(10, getpid(), ours + 1), testing::EndsWith("_test"));
  EXPECT_EQ(PathAt(30, getpid(), ours), "/later");
}

TEST_F(Tracking, AProcessIsForgottenOnlyOnceItIsGoneAndReplayed) {
  for (const uint32_t pid : {kParent, static_cast<uint32_t>(getpid())}) {
    Send(Kind::kExec, 10, pid);
    Send(Kind::kLeaderExit, 20, pid);
  }
  tracker_.AdvanceTo(30);
  tracker_.Reap();
  EXPECT_THAT(gone_, testing::IsEmpty());
  tracker_.AdvanceTo(MonotonicNanos());
  tracker_.Reap();
  EXPECT_THAT(gone_, testing::ElementsAre(kParent));
}

}  // namespace
}  // namespace cairn
