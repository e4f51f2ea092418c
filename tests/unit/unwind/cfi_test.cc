#include <dwarf.h>

#include <random>

#include "registers.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "userspace/base/file.h"
#include "userspace/unwind/tables/cfi_program.h"
#include "userspace/unwind/tables/dwarf_expression.h"
#include "userspace/unwind/tables/module_rules.h"
#include "userspace/unwind/walk/all_registers.h"

namespace cairn {
namespace {

Fde FdeOf(const std::vector<uint8_t>& instructions) {
  return {
      ElfAddress(100),
      ElfAddress(120),
      {.data_alignment = -8,
       .return_register = CAIRN_ARCH_PC,
       .instructions = {DW_CFA_def_cfa, CAIRN_ARCH_SP, 8,
                        static_cast<char>(DW_CFA_offset | CAIRN_ARCH_PC), 1}},
      {instructions.begin(), instructions.end()}};
}

RuleRows RowsOf(const std::vector<uint8_t>& instructions) {
  RuleRows rows;
  RunCfiProgram(FdeOf(instructions),
                [&](ElfAddress start, ElfAddress end, const FrameState& state) {
                  AppendRow(rows, {start, end, state.ToRule()});
                });
  return rows;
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
  EXPECT_EQ(RowsOf({DW_CFA_undefined, CAIRN_ARCH_PC}).at(0).rule.stop_reason,
            CAIRN_STOP_COMPLETE);
}

TEST(CfiProgram, SetLocMovesToAnAddress) {
  const RuleRows rows = RowsOf(
      {DW_CFA_set_loc, 107, 0, 0, 0, 0, 0, 0, 0, DW_CFA_def_cfa_offset, 40});
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[1].start, ElfAddress(107));
  EXPECT_EQ(rows[1].rule.cfa_offset, 40);
}

TEST(CfiProgram, WhatFitsNoRulePausesAndIsFollowedWithAllRegisters) {
  // CFA = *(sp + r9 * 8) + 8, as in OpenSSL. r12 is in r9, and r13 is the CFA
  // less 16.
  const std::vector<uint8_t> instructions = {DW_CFA_def_cfa_expression,
                                             10,
                                             DW_OP_breg0 + CAIRN_ARCH_SP,
                                             0,
                                             DW_OP_breg9,
                                             0,
                                             DW_OP_lit8,
                                             DW_OP_mul,
                                             DW_OP_plus,
                                             DW_OP_deref,
                                             DW_OP_plus_uconst,
                                             8,
                                             DW_CFA_register,
                                             12,
                                             9,
                                             DW_CFA_val_offset,
                                             13,
                                             2};
  EXPECT_EQ(RowsOf(instructions).at(0).rule.stop_reason,
            CAIRN_STOP_RULE_NOT_LOADED);

  const std::map<uint64_t, uint64_t> memory = {{1024, 2000}, {2000, 0x1234}};
  AllRegisters callee;
  callee[CAIRN_ARCH_SP] = 1000;
  callee[9] = 3;
  AllRegisters caller;
  RunCfiProgram(FdeOf(instructions),
                [&](ElfAddress, ElfAddress, const FrameState& state) {
                  caller = RegistersOfCaller(
                      callee, state, 0, [&](uint64_t address, uint64_t* word) {
                        *word = memory.at(address);
                        return true;
                      });
                });
  EXPECT_EQ(caller[CAIRN_ARCH_SP], 2008U);
  EXPECT_EQ(caller[CAIRN_ARCH_PC], 0x1234U);
  EXPECT_EQ(caller[12], 3U);
  EXPECT_EQ(caller[13], 1992U);
}

std::optional<uint64_t> ValueOf(const std::vector<uint8_t>& expression) {
  return EvaluateExpression(std::string(expression.begin(), expression.end()),
                            {[](uint64_t) { return std::nullopt; },
                             [](uint64_t, size_t) { return std::nullopt; }},
                            std::nullopt);
}

TEST(DwarfExpression, ComputesAndBranches) {
  EXPECT_EQ(ValueOf({DW_OP_const1s, 0xf8, DW_OP_lit2, DW_OP_div, DW_OP_neg}),
            4U);
  EXPECT_EQ(ValueOf({DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_shl,
                     DW_OP_minus, DW_OP_abs}),
            1U);
  // Doubles 1 until it passes 20.
  EXPECT_EQ(ValueOf({DW_OP_lit1, DW_OP_dup, DW_OP_plus, DW_OP_dup, DW_OP_lit20,
                     DW_OP_lt, DW_OP_bra, 0xf8, 0xff}),
            32U);
}

TEST(DwarfExpression, HasNoValueIfItIsDamagedEndlessOrLacksAnInput) {
  for (const std::vector<uint8_t>& bad :
       std::vector<std::vector<uint8_t>>{{},
                                         {DW_OP_plus},
                                         {DW_OP_lit1, DW_OP_lit0, DW_OP_div},
                                         {DW_OP_skip, 0xfd, 0xff},
                                         {DW_OP_const4u, 1},
                                         {DW_OP_breg3, 0},
                                         {DW_OP_lit8, DW_OP_deref}}) {
    EXPECT_EQ(ValueOf(bad), std::nullopt) << testing::PrintToString(bad);
  }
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
