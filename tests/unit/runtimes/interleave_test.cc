#include "userspace/runtimes/interleave.h"

#include <memory>

#include "tests/support/expectations.h"

namespace cairn {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr uint64_t kLoop = 0x1010;
constexpr uint64_t kColdPart = 0x1800;
constexpr uint32_t kBuiltIn = 0x8000;
constexpr uint64_t kOther = 0x5000;
constexpr uint32_t kGoesOn = CAIRN_GROUP_GOES_ON;
constexpr uint32_t kNotKnown = CAIRN_ANCHOR_NOT_KNOWN;

class Interleave : public testing::Test {
 protected:
  // Both are leaf first. The stack begins at 0x100, and each frame has 0x100.
  std::vector<uint32_t> Place(const std::vector<uint32_t>& anchors,
                              const std::vector<uint64_t>& addresses,
                              bool is_complete = true) {
    std::vector<cairn_runtime_frame> frames;
    frames.reserve(anchors.size());
    for (const uint32_t anchor : anchors) {
      frames.push_back({.position = kBuiltIn, .anchor = anchor});
    }
    std::vector<NativeFrame> native;
    std::vector<uint32_t> stack_pointers;
    for (const uint64_t address : addresses) {
      native.emplace_back(address);
      stack_pointers.push_back(0x100 * native.size());
    }
    const auto places = interleaver_.Place(
        {{.outcome = CAIRN_RUNTIME_WHOLE}, frames, stack_pointers},
        {native, is_complete}, {&code_, 1});
    return {places.begin(), places.end()};
  }

  LoadedRuntime code_{
      .build = std::make_shared<RuntimeBuild>(RuntimeBuild{.loop_size = 0x100}),
      .start = RuntimeAddress(0x1000),
      .end = RuntimeAddress(0x2000)};
  Interleaver interleaver_;
};

TEST_F(Interleave, AGroupBelongsToTheFrameThatHoldsItsAnchor) {
  EXPECT_THAT(Place({kGoesOn, 0x242, 0x442}, std::vector(5, kOther)),
              ElementsAre(1, 1, 3));
}

TEST_F(Interleave, AnchorsOutOfOrderOrOffTheStackAreRefused) {
  EXPECT_THAT(Place({0x442, 0x242}, std::vector(5, kOther)), IsEmpty());
  EXPECT_THAT(Place({0x242, 0x9002}, std::vector(5, kOther)), IsEmpty());
}

TEST_F(Interleave, GroupsBeyondAStoppedWalkComeAboveIt) {
  EXPECT_THAT(Place({0x242, 0x9002}, std::vector(3, kOther), false),
              ElementsAre(1, 3));
}

TEST_F(Interleave, WithoutAnchorsTheLoopsAreCounted) {
  const std::vector<uint64_t> native = {kLoop, kOther, kLoop, kLoop, kOther};
  EXPECT_THAT(Place(std::vector(3, kNotKnown), native), ElementsAre(0, 2, 3));
  // The leaf has not linked its frame in yet.
  EXPECT_THAT(Place(std::vector(2, kNotKnown), native), ElementsAre(2, 3));
  // Or has, and is not running yet.
  EXPECT_THAT(Place(std::vector(4, kNotKnown), native), ElementsAre(0, 2, 3));
  EXPECT_THAT(Place(std::vector(5, kNotKnown), native), IsEmpty());
}

TEST_F(Interleave, ALoopThatOnlyGoesOnIsPassedOver) {
  code_.build = std::make_shared<RuntimeBuild>(
      RuntimeBuild{.loop_size = 0x100, .loop_reenters = true});
  EXPECT_THAT(
      Place(std::vector(3, kNotKnown), {kLoop, kOther, kOther, kLoop, kOther,
                                        kLoop, kOther, kOther, kLoop}),
      ElementsAre(0, 5, 8));
}

TEST_F(Interleave, ABuiltInGoesAboveItsOwnCode) {
  const std::vector<uint32_t> anchors = {kNotKnown, CAIRN_BUILT_IN_FRAME,
                                         CAIRN_BUILT_IN_FRAME, kNotKnown};
  EXPECT_THAT(Place(anchors, {kLoop, kBuiltIn + 8, kColdPart, kBuiltIn + 8,
                              kColdPart, kLoop}),
              ElementsAre(0, 2, 4, 5));
  // Tail calls have left nothing of them.
  EXPECT_THAT(Place(anchors, {kLoop, kOther, kColdPart, kLoop}),
              ElementsAre(0, 3, 3, 3));
}

TEST_F(Interleave, WhatStartedAFiberComesAboveItsStack) {
  EXPECT_THAT(Place({kNotKnown, CAIRN_ANCHOR_ON_OTHER_STACK}, {kLoop, kOther}),
              ElementsAre(0, 2));
}

TEST_F(Interleave, AColdPartOfTheLoopIsKnownByItsFrame) {
  EXPECT_THAT(
      Place(std::vector(2, kNotKnown), {kOther, kColdPart, kLoop, kOther}),
      ElementsAre(1, 2));
}

}  // namespace
}  // namespace cairn
