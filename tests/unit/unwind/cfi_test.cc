#include <dwarf.h>

#include <random>

#include "registers.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "userspace/base/file.h"
#include "userspace/unwind/cfi_program.h"
#include "userspace/unwind/module_rules.h"

namespace cairn {
namespace {

RuleRows RowsOf(const std::vector<uint8_t>& instructions) {
  return RunCfiProgram(
      {ElfAddress(100),
       ElfAddress(120),
       {.data_alignment = -8,
        .return_register = 16,
        .instructions = {DW_CFA_def_cfa, CAIRN_ARCH_SP, 8,
                         static_cast<char>(DW_CFA_offset | 16), 1}},
       {instructions.begin(), instructions.end()}});
}

TEST(CfiProgram, FollowsAPrologueAndAnEarlyReturn) {
  const RuleRows rows =
      RowsOf({DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 16,
              DW_CFA_offset | CAIRN_ARCH_FP, 2, DW_CFA_advance_loc | 5,
              DW_CFA_remember_state, DW_CFA_def_cfa_offset, 8,
              DW_CFA_restore | CAIRN_ARCH_FP, DW_CFA_advance_loc | 1,
              DW_CFA_restore_state});
  std::vector<std::tuple<uint64_t, int, int>> seen;
  for (const RuleRow& row : rows) {
    seen.emplace_back(row.end.value(), row.rule.cfa_offset, row.rule.fp_offset);
    EXPECT_EQ(row.rule.return_offset, -8);
  }
  EXPECT_EQ(seen,
            (decltype(seen){
                {101, 8, 0}, {106, 16, -16}, {107, 8, 0}, {120, 16, -16}}));
}

TEST(CfiProgram, AnUndefinedReturnAddressIsAnEntryFrame) {
  EXPECT_EQ(RowsOf({DW_CFA_undefined, 16}).at(0).rule.stop_reason,
            CAIRN_STOP_COMPLETE);
}

TEST(CfiProgram, DamageStopsWalksFromThereOn) {
  for (const uint8_t damage : {0x3f, +DW_CFA_restore_state, +DW_CFA_def_cfa}) {
    const RuleRows rows = RowsOf({DW_CFA_advance_loc | 4, damage});
    ASSERT_EQ(rows.size(), 2U);
    EXPECT_EQ(rows[0].rule.kind, CAIRN_RULE_CFA);
    EXPECT_EQ(rows[1].rule.stop_reason, CAIRN_STOP_UNSUPPORTED_RULE);
    EXPECT_EQ(rows[1].end, ElfAddress(120));
  }
}

TEST(ModuleRules, AnswersForEveryAddressWhateverBecomesOfTheTables) {
  const test::TempDir dir;
  ASSERT_OK_AND_ASSIGN(std::string image, ReadFile("/bin/true"));
  ASSERT_OK_AND_ASSIGN(const auto elf,
                       ElfFile::Open(Share(*OpenRegularFile("/bin/true"))));
  const ElfSection text = *elf->FindSection(".text");
  const uint64_t start = elf->eh_frame_hdr()->offset.value();
  const uint64_t size =
      elf->eh_frame_hdr()->size + elf->FindSection(".eh_frame")->size;
  std::mt19937 random(3);
  std::vector<int> usable;
  for (int round = 0; round < 40; ++round) {
    const auto rules =
        ModuleRules::Open(Share(*OpenRegularFile(dir.Write("damaged", image))));
    usable.push_back(0);
    for (uint64_t at = 0; at < text.size; at += 61) {
      const RuleRows rows = rules->RowsAt(text.address + at);
      const auto row = std::ranges::find_if(rows, [&](const RuleRow& r) {
        return r.Contains(text.address + at);
      });
      ASSERT_NE(row, rows.end());
      usable.back() += row->rule.kind == CAIRN_RULE_CFA;
    }
    for (int i = 0; i < 10; ++i) image[start + random() % size] = random();
  }
  EXPECT_GT(usable.front(), text.size / 61.0 * 0.9);
  EXPECT_LT(usable.back(), usable.front());
}

}  // namespace
}  // namespace cairn
