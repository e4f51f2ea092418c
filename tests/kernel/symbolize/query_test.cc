#include "tests/support/expectations.h"
#include "userspace/modules/kernel/kernel_files.h"
#include "userspace/symbolize/native/kernel_symbols.h"

namespace cairn {
namespace {

TEST(KernelQuery, AgreesWithKallsyms) {
  REQUIRE_ROOT();
  KernelSymbols symbols;
  const Module kernel = DescribeKernel("");
  const KernelSymbols::Table* table = symbols.TableOf(kernel);
  ASSERT_NE(table, nullptr);
  int answered = 0;
  int aliases = 0;
  for (uint64_t offset = 1; offset < 8 << 20; offset += 4099) {
    const std::optional<CodeNames> asked =
        symbols.Ask(kernel, FileOffset(offset));
    const CodeNames listed = table->Name(FileOffset(offset));
    if (!asked || listed.symbol.empty()) continue;
    ++answered;
    ASSERT_EQ(asked->offset_in_symbol, listed.offset_in_symbol)
        << listed.symbol;
    aliases += asked->symbol != listed.symbol;
  }
  EXPECT_GT(answered, 1500);
  EXPECT_LT(aliases, answered / 20);

  Module other_build = kernel;
  other_build.build_id.bytes += "x";
  EXPECT_FALSE(symbols.Ask(other_build, FileOffset(4099)));
}

}  // namespace
}  // namespace cairn
