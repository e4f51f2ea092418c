#include "tests/support/heap_truth.h"

#include <gmock/gmock.h>

#include <fstream>
#include <regex>

namespace cairn::test {
namespace {

constexpr uint64_t kBlocks = 200;
constexpr uint64_t kBytes = kBlocks * 4096;

// `stack` leads to a function that leaves every fourth block.
void ExpectQuarterLeft(const Heap& heap, const std::string& stack,
                       uint64_t slack = 0) {
  const Folded allocated = heap.alloc.With(stack);
  EXPECT_NEAR(allocated.Total(), kBytes, slack) << stack << heap.alloc;
  EXPECT_NEAR(heap.live.Count(stack), kBytes / 4.0, slack / 4.0)
      << stack << heap.live;
  EXPECT_EQ(allocated.Matching(R"(\[incomplete\])").Total(), 0) << allocated;
}

}  // namespace

void ExpectMallocFamily(const Arguments& command) {
  const Heap heap =
      RecordHeap(Arguments{"--alloc-interval", "1", "--"} + command);
  for (const char* name :
       {"malloc", "calloc", "realloc_of_nothing", "reallocarray"}) {
    ExpectQuarterLeft(heap, std::string("main;family;by_") + name);
  }
  // musl asks itself for more, to align the block in.
  for (const char* name : {"memalign", "aligned_alloc", "posix_memalign"}) {
    ExpectQuarterLeft(heap, std::string("main;family;by_") + name,
                      kBlocks * 64);
  }
  EXPECT_EQ(heap.alloc.Count("by_realloc;before_growing"), kBytes)
      << heap.alloc;
  EXPECT_EQ(heap.alloc.Count("by_realloc"), 2 * kBytes) << heap.alloc;
  EXPECT_EQ(heap.live.Count("before_growing"), 0) << heap.live;
  EXPECT_EQ(heap.live.Count("by_realloc"), kBytes / 4) << heap.live;
  // A call that fails brings nothing, and frees nothing.
  EXPECT_EQ(heap.alloc.Count("fail"), kBytes) << heap.alloc;
  EXPECT_EQ(heap.live.Count("fail;before_failing"), kBytes) << heap.live;
  EXPECT_EQ(heap.alloc.Count("before_handing_over"), kBytes) << heap.alloc;
  EXPECT_EQ(heap.live.Count("before_handing_over"), 0) << heap.live;
  EXPECT_EQ(heap.info.at("lost"), 0);
  EXPECT_THAT(heap.outcome.err, Not(testing::HasSubstr("are missing")));
}

void ExpectOperators(const Arguments& command) {
  const Heap heap =
      RecordHeap(Arguments{"--alloc-interval", "1", "--"} + command);
  EXPECT_THAT(heap.outcome.out, testing::HasSubstr("survived"));
  for (const char* name : {"new", "sized", "array", "nothrow", "aligned"}) {
    ExpectQuarterLeft(heap, std::string("main;afterwards;by_") + name);
  }
  EXPECT_EQ(heap.live.Count("leak_huge"), 4096 << 12) << heap.live;
  // The calls that failed asked for exabytes. Throwing takes a little.
  EXPECT_LT(heap.alloc.Matching("fail_by_").Total(), 1 << 20) << heap.alloc;
}

bool HasBreakpoints(pid_t pid) {
  std::ifstream smaps("/proc/" + std::to_string(pid) + "/smaps");
  const std::regex mapping("[0-9a-f]+-[0-9a-f]+ (....) .*");
  const std::regex copied("Anonymous: +[1-9].*");
  bool is_code = false;
  for (std::string line; std::getline(smaps, line);) {
    if (std::smatch parts; std::regex_match(line, parts, mapping)) {
      is_code = parts[1] == "r-xp" && line.find('/') != std::string::npos;
    } else if (is_code && std::regex_match(line, copied)) {
      return true;
    }
  }
  return false;
}

}  // namespace cairn::test
