#ifndef CAIRN_USERSPACE_UNWIND_DERIVE_UNTABLED_CODE_H_
#define CAIRN_USERSPACE_UNWIND_DERIVE_UNTABLED_CODE_H_

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "userspace/elf/elf_file.h"
#include "userspace/elf/symbol_table.h"
#include "userspace/unwind/derive/code_reader.h"
#include "userspace/unwind/tables/frame_state.h"
#include "userspace/unwind/tables/rule_row.h"

namespace cairn {

// Asks the stack whether the frame pointer points at this very frame's record.
using FrameRecordCheck = absl::FunctionRef<bool()>;
inline bool NoStackToCheck() { return false; }

// Works out unwind rules for the code in a binary that no unwind table covers,
// by analysing its instructions (see derive.h). To help with that it keeps the
// binary's symbols, the PLT stubs of imports that never return, and the range
// of the entry point's code, where stacks end.
//
// It also counts how many of the analysed frames have a frame record: a saved
// frame pointer next to the return address. Once nearly all do, a quick check
// of the stack can stand in for the analysis.
class UntabledCode {
 public:
  // `file` outlives this.
  explicit UntabledCode(const ElfFile& file);
  UntabledCode(const UntabledCode&) = delete;
  UntabledCode& operator=(const UntabledCode&) = delete;

  // Visits what the instructions make certain. Where the walk ends instead, the
  // result is a row that says so. `gap` is the stretch without tables, and
  // `is_call` is as for ModuleRules.
  RuleRows Consult(ElfAddress address, bool is_call, CodeRange gap,
                   FrameRecordCheck owns_frame_record, StateVisitor visit);

 private:
  bool Derive(uint64_t instruction, bool is_call, CodeRange gap,
              StateVisitor visit);
  bool MostlyKeepsFrameRecords() const;
  std::string ReadCode(uint64_t address, size_t size) const;
  std::optional<FunctionRange> FunctionAt(uint64_t address);
  bool IsFatalImport(uint64_t address);
  CodeRange FindEntryCode();

  const ElfFile& file_;
  SymbolTable symbols_;
  std::optional<absl::flat_hash_set<uint64_t>> fatal_imports_;
  CodeReader code_;
  CodeRange entry_code_;
  // The calls whose frames were derived, and those of them without a record.
  uint64_t derived_calls_ = 0;
  uint64_t calls_without_record_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_DERIVE_UNTABLED_CODE_H_
