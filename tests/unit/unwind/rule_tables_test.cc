#include <map>
#include <random>

#include "cairn/record.h"
#include "tests/support/expectations.h"
#include "userspace/unwind/teach/process_tables.h"
#include "userspace/unwind/teach/rule_cache.h"
#include "userspace/unwind/teach/taught_process.h"

namespace cairn {
namespace {

TEST(RuleCache, EvictsWhenFullAndNeverGivesAnotherAddresssRule) {
  const auto shared = std::make_unique<cairn_rule_cache>();
  RuleCache cache(*shared);
  // Row n is 23 bytes, so that rows and blocks are out of step.
  constexpr uint64_t kRows = CAIRN_SLOTS;
  const auto offset_of = [](uint64_t row) {
    return static_cast<int32_t>(row % 999);
  };
  for (uint64_t row = 2; row < kRows; ++row) {
    cache.Add(row * 23, row * 23 + 23,
              cache.Intern({.cfa_offset = offset_of(row)}));
    ASSERT_NE(cache.Find(row * 23 + 22), nullptr);
  }
  std::mt19937 random(1);
  int found = 0;
  for (int i = 0; i < 10'000; ++i) {
    const uint64_t address = random() % (kRows * 23);
    if (const cairn_rule* rule = cache.Find(address)) {
      ASSERT_EQ(rule->cfa_offset, offset_of(address / 23));
      ++found;
    }
  }
  EXPECT_THAT(found, testing::AllOf(testing::Gt(4000), testing::Lt(9000)));
  EXPECT_EQ(cache.Find(kRows * 23), nullptr);
}

TEST(RuleCache, RefusesMoreRulesThanItHoldsUntilCleared) {
  const auto shared = std::make_unique<cairn_rule_cache>();
  RuleCache cache(*shared);
  for (int32_t i = 0; !cache.is_full(); ++i) cache.Intern({.cfa_offset = i});
  cache.Add(64, 65, cache.Intern({.cfa_offset = 1}));
  EXPECT_EQ(cache.Intern({.cfa_offset = -1}), 0U);
  cache.Clear();
  EXPECT_EQ(cache.Find(64), nullptr);
  EXPECT_NE(cache.Intern({.cfa_offset = -1}), 0U);
}

Mapping Library(uint64_t start) {
  return {RuntimeAddress(start), RuntimeAddress(start + 0x1000), FileOffset(0),
          std::make_shared<MappedFile>(
              MappedFile{.binary = std::make_shared<Binary>()})};
}

TEST(TaughtProcess, FindsFramesWalkedWithAReplacedLibrarysRules) {
  AddressSpace memory;
  TaughtProcess taught(1);
  for (const Mapping& mapping : {Library(0x1000), Library(0x2000)}) {
    memory.Add(mapping);
    taught.Add(mapping, {});
  }
  const uint32_t before = 5;
  EXPECT_FALSE(taught.ends_epoch());
  const NativeFrame frames[] = {NativeFrame::At(0x1010), NativeFrame(0x2010),
                                NativeFrame(0x1020)};
  EXPECT_EQ(taught.FirstStaleFrame(before, frames), std::nullopt);

  memory.Add(Library(0x2000));
  taught.Revise(memory);
  EXPECT_EQ(taught.Publish().size(), 1U);
  ASSERT_TRUE(taught.ends_epoch());
  taught.EndedEpoch(before);
  EXPECT_EQ(taught.FirstStaleFrame(before, frames), 1U);
  EXPECT_EQ(taught.FirstStaleFrame(before + 1, frames), std::nullopt);
}

TEST(TaughtProcess, BeginsAnewWhenFullAndDistrustsItsOldTable) {
  TaughtProcess taught(1);
  for (uint64_t i = 1; i <= CAIRN_TABLE_MAPPINGS + 2; ++i) {
    taught.Add(Library(i << 12), {});
  }
  EXPECT_EQ(taught.Publish().size(), 2U);
  EXPECT_FALSE(taught.Knows(RuntimeAddress(0x1000)));
  taught.EndedEpoch(5);
  EXPECT_EQ(taught.FirstStaleFrame(5, {NativeFrame(0x1010)}), 0U);
}

TEST(ProcessTables, ATableIsWholeOrGoneHoweverCrowdedTheyAre) {
  const auto shared = std::make_unique<cairn_rule_cache>();
  std::vector<cairn_mapping> pool(512);
  ProcessTables tables(*shared, absl::MakeSpan(pool));
  std::mt19937 random(1);
  std::map<uint32_t, size_t> sizes;
  int kept = 0;
  for (int i = 0; i < 2000; ++i) {
    // More to a bucket than it holds.
    const uint32_t changed =
        1 + random() % 4 + random() % 12 * CAIRN_PROCESS_BUCKETS;
    sizes[changed] = random() % 40;
    tables.Set(changed, 7,
               std::vector<cairn_mapping>(sizes[changed], {changed}));
    ASSERT_EQ(tables.Has(changed), sizes[changed] != 0);
    for (const auto& [pid, size] : sizes) {
      const uint64_t place = cairn_find_table(shared.get(), pid);
      if (place == 0) continue;
      ++kept;
      ASSERT_EQ(cairn_table_size(place), size);
      for (size_t at = 0; at < size; ++at) {
        const cairn_mapping& mapping = pool.at(cairn_table_first(place) + at);
        ASSERT_EQ(mapping.start, pid);
        ASSERT_EQ(mapping.seal,
                  cairn_seal_of(&mapping, cairn_process_hash(pid, 7)));
        ASSERT_NE(mapping.seal,
                  cairn_seal_of(&mapping, cairn_process_hash(pid, 8)));
      }
    }
  }
  EXPECT_GT(kept, 10'000);
}

TEST(ProcessTables, AnEpochEndsForFewOtherProcesses) {
  const auto shared = std::make_unique<cairn_rule_cache>();
  ProcessTables tables(*shared, {});
  EXPECT_EQ(tables.EndEpoch(100), 0U);
  EXPECT_EQ(tables.EndEpoch(101), 0U);
  EXPECT_EQ(tables.EndEpoch(100), 1U);
}

}  // namespace
}  // namespace cairn
