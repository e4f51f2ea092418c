// The input is a section of call frame information, and also the stack that its
// rules are applied to.

#include <cstdlib>

#include "userspace/base/byte_reader.h"
#include "userspace/unwind/tables/cfi_program.h"
#include "userspace/unwind/tables/cfi_table.h"
#include "userspace/unwind/walk/all_registers.h"
#include "userspace/unwind/walk/native_walker.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto read_section = [&](uint64_t offset, size_t wanted) {
    return std::string(bytes.substr(std::min(offset, size), wanted));
  };
  const auto read_word = [&](uint64_t address, uint64_t* word) {
    cairn::ByteReader reader(bytes);
    reader.Seek(address % 4096);
    *word = reader.U64();
    return reader.ok();
  };
  for (const bool is_eh_frame : {true, false}) {
    auto table = cairn::CfiTable::Scan(
        {read_section, cairn::ElfAddress(0x1000), is_eh_frame});
    cairn_rule rule{};
    const auto find_rule = [&](uint64_t pc) {
      const cairn::ElfAddress address(pc);
      cairn::CfiTable::Lookup found = table.Find(address);
      rule = {.kind = static_cast<uint8_t>(CAIRN_RULE_SIGNAL + pc % 4)};
      if (!found.fde) return &rule;
      int covering = 0;
      cairn::RunCfiProgram(
          *found.fde, [&](cairn::ElfAddress start, cairn::ElfAddress end,
                          const cairn::FrameState& state) {
            if (address < start || address >= end) return;
            ++covering;
            rule = state.ToRule();
            cairn::AllRegisters registers;
            registers.fill(4096);
            cairn::RegistersOfCaller(registers, state, 0, read_word);
          });
      if (covering != 1) abort();
      return &rule;
    };
    const uint64_t first = table.Find(cairn::ElfAddress(0)).gap_end.value();
    std::vector<cairn::NativeFrame> frames;
    cairn::WalkStack(
        {.pc = first + size % 16, .sp = 4096, .fp = 4112, .interrupted = 1},
        {read_word, read_word, find_rule}, true, 16, frames);
  }
  return 0;
}
