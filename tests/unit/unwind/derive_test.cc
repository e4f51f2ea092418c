// Derives rules for real code as if it had no tables, and checks them against
// the tables that its compiler wrote.

#include <random>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "userspace/base/file.h"
#include "userspace/unwind/derive/untabled_code.h"
#include "userspace/unwind/tables/cfi_program.h"
#include "userspace/unwind/tables/cfi_table.h"

namespace cairn {
namespace {

class TableOracle {
 public:
  explicit TableOracle(const ElfFile& file)
      : file_(file), tables_(*CfiTable::OfEhFrame(file)), untabled_(file) {}

  // Tries one instruction of the function that holds `address`.
  void TryNear(ElfAddress address) {
    const std::optional<Fde> fde = tables_.Find(address).fde;
    if (!fde) return;
    ElfAddress at = fde->start;
    std::optional<arch::Instruction> found;
    while ((found = arch::DecodeInstruction(file_.ReadLoaded(at, 15),
                                            at.value())) &&
           at + found->size <= address) {
      at = at + found->size;
    }
    if (!found || found->is_padding || !RuleByTables(at)) return;
    ++tried;
    const bool is_call = found->is_call();
    untabled_.Consult(
        is_call ? at + (found->size - 1) : at, is_call, {}, NoStackToCheck,
        [&](ElfAddress start, ElfAddress, const FrameState& state) {
          derived += start == at;
          Check(start, at, state.ToRule());
        });
  }

  int tried = 0;
  int derived = 0;
  int compared = 0;
  std::vector<std::string> wrong;

 private:
  std::optional<cairn_rule> RuleByTables(ElfAddress address) {
    std::optional<Fde> fde = tables_.Find(address).fde;
    std::optional<cairn_rule> rule;
    if (!fde) return rule;
    RunCfiProgram(*std::move(fde), [&](ElfAddress start, ElfAddress end,
                                       const FrameState& state) {
      if (address >= start && address < end) rule = state.ToRule();
    });
    return rule && rule->kind == CAIRN_RULE_CFA ? rule : std::nullopt;
  }

  // Rules that start from different registers cannot be compared.
  void Check(ElfAddress address, ElfAddress asked, const cairn_rule& rule) {
    const std::optional<cairn_rule> truth = RuleByTables(address);
    if (!truth || (rule.kind == CAIRN_RULE_CFA &&
                   (rule.cfa_register != truth->cfa_register ||
                    rule.cfa_loads != truth->cfa_loads))) {
      return;
    }
    if (rule.stop_reason == CAIRN_STOP_RULE_NOT_LOADED) return;
    // Tables say nothing true of the padding between blocks.
    if (arch::DecodeInstruction(file_.ReadLoaded(address, 15), 0)->is_padding)
      return;
    ++compared;
    const auto differ = [](uint8_t kind, int32_t offset, uint8_t other_kind,
                           int32_t other_offset) {
      return kind == CAIRN_SAVED_AT_CFA && other_kind == CAIRN_SAVED_AT_CFA &&
             offset != other_offset;
    };
    if (rule.kind != CAIRN_RULE_CFA || rule.cfa_offset != truth->cfa_offset ||
        differ(rule.return_saved, rule.return_offset, truth->return_saved,
               truth->return_offset) ||
        differ(rule.fp_saved, rule.fp_offset, truth->fp_saved,
               truth->fp_offset)) {
      wrong.push_back(absl::StrFormat("%x, from %x: CFA %d for %d",
                                      address.value(), asked.value(),
                                      rule.cfa_offset, truth->cfa_offset));
    }
  }

  const ElfFile& file_;
  CfiTable tables_;
  UntabledCode untabled_;
};

void ExpectAgreementWithTables(const std::string& path) {
  SCOPED_TRACE(path);
  ASSERT_OK_AND_ASSIGN(UniqueFd fd, OpenRegularFile(path));
  ASSERT_OK_AND_ASSIGN(const auto file, ElfFile::Open(Share(std::move(fd))));
  const ElfSection& text = *file->FindSection(".text");
  TableOracle oracle(*file);
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    oracle.TryNear(text.address + random() % text.size);
  }
  EXPECT_TRUE(oracle.wrong.empty()) << absl::StrJoin(oracle.wrong, "\n");
  EXPECT_GT(oracle.tried, 800);
  EXPECT_GT(oracle.derived, oracle.tried * 0.9);
  EXPECT_GT(oracle.compared, oracle.tried * 10);
}

TEST(DerivedRules, AgreeWithTheTablesOfStrippedC) {
  ExpectAgreementWithTables("/usr/bin/perl");
  ExpectAgreementWithTables("/usr/bin/python3");
}

// The library brings landing pads, and cold parts with symbols of their own.
TEST(DerivedRules, AgreeWithTheTablesOfCxxWithSymbols) {
  const test::TempDir dir;
  dir.Write("main.cc", "#include <iostream>\nint main() { std::cout << 1; }");
  dir.Run("g++ -static-libstdc++ -o app main.cc");
  ExpectAgreementWithTables(dir / "app");
}

}  // namespace
}  // namespace cairn
