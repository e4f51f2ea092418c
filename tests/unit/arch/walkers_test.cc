// Moments and damage that a live recording meets too seldom to prove.

#include <random>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/unit/arch/task_image.h"

namespace cairn::test {
namespace {

using testing::ElementsAre;

constexpr uint64_t kCode = 0x410000;
constexpr uint64_t kStack = 0x400000;

TEST(Arm64, EveryInstructionOfAFunctionWithoutRulesKeepsItsCaller) {
  constexpr uint64_t kMask = 0x007f000000000000;
  constexpr uint64_t kCaller = 0x800004;
  constexpr uint64_t kRoot = 0x900004;
  constexpr uint64_t kSigned = kCaller | 0x0035000000000000;
  constexpr uint64_t kOwn = kStack;
  constexpr uint64_t kCallers = kStack + 16;
  struct Moment {
    uint32_t instruction;
    uint64_t sp, fp, link;
  };
  const std::vector<Moment> moments = {
      {0xd503233f, kCallers, kCallers, kCaller},  // paciasp
      {0xa9bf7bfd, kCallers, kCallers, kSigned},  // stp x29, x30, [sp, #-16]!
      {0x910003fd, kOwn, kCallers, kSigned},      // mov x29, sp
      {0x94000100, kOwn, kOwn, kSigned},          // bl
      {0x14000002, kOwn, kOwn, kCode + 16},       // b over the next
      {0xd65f03c0, kCallers, kCallers, kCaller},  // ret
      {0xa8c17bfd, kOwn, kOwn, kCode + 16},       // ldp x29, x30, [sp], #16
      {0xd65f0bff, kCallers, kCallers, kSigned},  // retaa
  };
  TaskImage image;
  std::vector<uint32_t> code(moments.size() + 1);
  std::ranges::transform(moments, code.begin(), &Moment::instruction);
  image.Put(kCode, code);
  image.Put<uint64_t>(kStack, {kCallers, kSigned, 0, kRoot});
  for (size_t i = 0; i < moments.size(); ++i) {
    cairn_walk walk = {.pc = kCode + 4 * i,
                       .sp = moments[i].sp,
                       .fp = moments[i].fp,
                       .signature_mask = kMask,
                       .interrupted = 1};
    walk.registers[30] = moments[i].link;
    const Walked walked = image.Walk(WalkStack_arm64, walk);
    EXPECT_THAT(walked.addresses, ElementsAre(walk.pc, kCaller, kRoot)) << i;
    EXPECT_EQ(walked.stop, CAIRN_STOP_END_OF_CHAIN) << i;
  }
}

TEST(Arm64, ARuleAfterAFrameRecordFindsTheStackPointerOrStops) {
  constexpr uint64_t kCaller = 0x800004;
  constexpr uint64_t kRoot = 0x900004;
  constexpr uint64_t kLeftOver = 0xa00004;
  TaskImage image;
  // As gcc has it: each record at the bottom of its frame, below the locals.
  image.Put<uint64_t>(kStack, {kStack + 32, kCaller, 0, kLeftOver,  //
                               0, kRoot, 0, 0});
  image.rules[kCaller - 1] = {.kind = CAIRN_RULE_CFA,
                              .cfa_register = 31,
                              .return_saved = CAIRN_SAVED_AT_CFA,
                              .fp_saved = CAIRN_SAVED_AT_CFA,
                              .cfa_offset = 32,
                              .return_offset = -24,
                              .fp_offset = -32};
  const cairn_walk walk = {.pc = kCode, .sp = kStack, .fp = kStack};
  EXPECT_THAT(image.Walk(WalkStack_arm64, walk).addresses,
              ElementsAre(kCode, kCaller, kRoot));

  image.rules[kCaller - 1].fp_saved = CAIRN_SAVED_UNCHANGED;
  const Walked stopped = image.Walk(WalkStack_arm64, walk);
  EXPECT_THAT(stopped.addresses, ElementsAre(kCode, kCaller));
  EXPECT_EQ(stopped.stop, CAIRN_STOP_AMBIGUOUS_FRAME);
}

TEST(Arm32, LayoutsAreToldApartEvenWithCodeJustAboveTheStack) {
  constexpr uint32_t kCall = 0xeb000100;
  TaskImage image;
  image.Put(kCode, std::vector<uint32_t>(8, kCall));
  image.Put<uint32_t>(kStack, {kStack + 8, kCode + 8,    // gcc's
                               kStack + 20, kCode + 12,  // clang's
                               kStack + 24, kCode + 16,  // gcc's
                               0, kCode + 20});          // clang's
  cairn_walk walk = {.pc = kCode, .sp = kStack, .is_32_bit = 1};
  walk.registers[11] = kStack + 4;
  const Walked walked = image.Walk(WalkStack_arm64, walk);
  EXPECT_THAT(walked.addresses, ElementsAre(kCode, kCode + 8, kCode + 12,
                                            kCode + 16, kCode + 20));
  EXPECT_EQ(walked.stop, CAIRN_STOP_END_OF_CHAIN);
}

// The words are mostly pointers into the stack itself, so cycles abound.
TEST(AnyArchitecture, ARandomStackEndsBeforeItsWordsRunOut) {
  constexpr size_t kWords = 128;
  std::mt19937_64 random(1);
  size_t deepest = 0;
  for (int round = 0; round < 8000; ++round) {
    Walker* const walkers[] = {WalkStack_arm64, WalkStack_x86_64,
                               WalkStack_ppc64le, WalkStack_s390x};
    Walker* walker = walkers[round % 4];
    const bool is_32_bit = round % 8 < 2;
    const auto pointer = [&] { return kStack + random() % kWords * 8; };
    TaskImage image{.is_big_endian = walker == WalkStack_s390x};
    std::vector<uint64_t> words(kWords);
    for (uint64_t& word : words) {
      word = random() % 8 == 0 ? random() : pointer();
      if (is_32_bit) word |= pointer() << 32;
      if (image.is_big_endian) word = __builtin_bswap64(word);
    }
    image.Put(kStack, words);
    cairn_walk walk = {.pc = pointer(),
                       .sp = kStack,
                       .fp = pointer(),
                       .interrupted = 1,
                       .is_32_bit = is_32_bit};
    std::ranges::generate(walk.registers, pointer);
    const size_t depth = image.Walk(walker, walk).addresses.size();
    ASSERT_LE(depth, kWords + 2) << round;
    deepest = std::max(deepest, depth);
  }
  EXPECT_GE(deepest, 5U);
}

}  // namespace
}  // namespace cairn::test
