// record --alloc with other allocators, and beside other tools.

#include <cmath>
#include <sstream>

#include "tests/support/expectations.h"
#include "tests/support/heap_truth.h"

namespace cairn::test {
namespace {

using testing::HasSubstr;

struct AllocatorBuild {
  std::string name;
  std::string c_compiler;
  std::string libraries;
  std::string preload;
};

class Allocators : public testing::TestWithParam<AllocatorBuild> {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  // Through a shell and env, so that cairn cannot know the program beforehand.
  Arguments Build(const std::string& compiler, const std::string& source) {
    folder_.Run(compiler + " -O2 -fno-builtin -pthread -D_GNU_SOURCE -w -I" +
                SourcePath("") + " " +
                SourcePath("tests/workloads/heap/" + source) + " -o program " +
                GetParam().libraries);
    return {"sh", "-c",
            "cd $0 && env LD_PRELOAD=$1 ./program family; :", folder_.path(),
            GetParam().preload};
  }

  TempDir folder_;
};

TEST_P(Allocators, CountEachBlockOnce) {
  ExpectMallocFamily(Build(GetParam().c_compiler, "allocator.c"));
  if (GetParam().c_compiler != "musl-gcc")
    ExpectOperators(Build("g++", "operators.cc"));
}

INSTANTIATE_TEST_SUITE_P(
    , Allocators,
    testing::Values(AllocatorBuild{"glibc", "gcc"},
                    AllocatorBuild{"musl", "musl-gcc"},
                    AllocatorBuild{"musl_static", "musl-gcc", "-static"},
                    AllocatorBuild{"jemalloc", "gcc", "", "libjemalloc.so.2"},
                    AllocatorBuild{"jemalloc_static", "gcc",
                                   "-static -ljemalloc -lm"},
                    AllocatorBuild{"tcmalloc", "gcc", "-ltcmalloc_minimal"},
                    AllocatorBuild{"tcmalloc_static", "gcc",
                                   "-static -ltcmalloc_minimal -lstdc++ -lm"}),
    [](const auto& instance) { return instance.param.name; });

TEST(StrippedStaticProgram, NeedsItsDebugFileAndSaysSo) {
  REQUIRE_ROOT();
  const TempDir folder;
  folder.Run("mkdir debug && cp " + WorkloadPath("allocator_static") +
             " debug/whole && strip -o stripped debug/whole");
  const Arguments command = {"--", "sh", "-c",
                             "$0 mix 1; :", folder / "stripped"};
  EXPECT_THAT(RecordHeap(command).outcome.err,
              HasSubstr("stripped is static and stripped"));
  EXPECT_EQ(RecordHeap(Arguments{"--debug-dir", folder / "debug"} + command)
                .live.Count("leak_much"),
            3 << 20);
}

constexpr char kHungryScript[] = R"(
import json, os
kept = []
def parse(text): return json.loads(text)
def leak(): kept.append(bytearray(400_000))
text = json.dumps([{"a": "x" * 2000} for _ in range(300)])
for _ in range(200):
    parse(text)
    leak()
os._exit(0)
)";

TEST(HeapOfPython, HasItsFramesAndAgreesWithHeaptrack) {
  REQUIRE_ROOT();
  const TempDir folder;
  const std::string script = folder.Write("hungry.py", kHungryScript);
  Recorder recorder({"--alloc", "--", "/usr/bin/python3", script});
  const Heap heap(recorder.Wait(), recorder.path());
  std::istringstream sizes(folder.Run(
      "heaptrack -o trace /usr/bin/python3 hungry.py >/dev/null 2>&1 && "
      "heaptrack_print -H sizes trace.* >/dev/null && cat sizes"));
  double theirs = 0;
  for (double size = 0, count = 0; sizes >> size >> count;)
    theirs += size * count;
  const auto error = [](double bytes) {
    return 5 * std::sqrt(bytes * (512 << 10));
  };
  EXPECT_NEAR(heap.alloc.Total(), theirs, error(theirs));
  EXPECT_NEAR(heap.live.Count("<module>;leak"), 80e6, error(80e6)) << heap.live;
  EXPECT_GT(heap.alloc.Count("<module>;parse;loads"), 80e6) << heap.alloc;
  EXPECT_LE(heap.live.Count("parse"), 1 << 20) << heap.live;

  const std::string pprof = folder / "heap.pb.gz";
  ASSERT_EQ(Cairn({"export", "-o", pprof, recorder.path()}).status, 0);
  for (const auto& [type, bytes] :
       {std::pair("alloc_space", heap.alloc.Total()),
        std::pair("inuse_space", heap.live.Total())}) {
    EXPECT_THAT(Execute({"go", "tool", "pprof", "-top", "-symbolize=none",
                         "-unit=B", "-sample_index", type, pprof})
                    .out,
                HasSubstr(" of " + std::to_string(bytes) + "B total"));
  }
}

// The second is woken in a softirq, which the sender runs itself.
TEST(WakerInPython, HasItsFramesThroughAQueueAndThroughLoopback) {
  REQUIRE_ROOT();
  const TempDir folder;
  Recorder recorder({"--off-cpu", "--wakers", "--", "/usr/bin/python3",
                     folder.Write("wake.py", R"(
import queue, socket, threading, time
jobs = queue.SimpleQueue()
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
def take():
    while jobs.get(): pass
def receive(peer):
    while peer.recv(1) != b"\0": pass
def put(job): jobs.put(job)
def send(job): client.send(bytes([job]))
threading.Thread(target=take).start()
threading.Thread(target=receive, args=server.accept()[:1]).start()
for job in range(30, -1, -1):
    for give in put, send:
        time.sleep(0.005)
        give(job)
)")});
  recorder.Wait();
  const Folded waits = Folded::Export(recorder.path(), {"--wakers", "--states",
                                                        "--frames", "language"})
                           .With("[blocked]");
  EXPECT_GT(waits.With("take").Share("[woken by];python3;<module>;put"), 0.8)
      << waits;
  EXPECT_GT(waits.With("receive").Share("[woken by];python3;<module>;send"),
            0.8)
      << waits;
}

}  // namespace
}  // namespace cairn::test
