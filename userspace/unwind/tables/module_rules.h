#ifndef CAIRN_USERSPACE_UNWIND_TABLES_MODULE_RULES_H_
#define CAIRN_USERSPACE_UNWIND_TABLES_MODULE_RULES_H_

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "userspace/elf/elf_file.h"
#include "userspace/elf/go/go_table.h"
#include "userspace/unwind/derive/untabled_code.h"
#include "userspace/unwind/tables/cfi_table.h"
#include "userspace/unwind/tables/frame_state.h"
#include "userspace/unwind/tables/rule_row.h"

namespace cairn {

// One binary's unwind rules. A rule says how to get from a frame at some
// address to its caller's, in the small form that BPF follows. Rules are read
// on demand from the first source that covers the address: the PLT's layout,
// .eh_frame, known code such as signal trampolines, Go's pclntab, .debug_frame,
// and last an analysis of the instructions. It keeps the file and the sources
// that it has opened, but does not cache rules. Not thread-safe.
//
// `is_call` says that `address` is the byte before a return address. Otherwise
// it is the first byte of an instruction.
class ModuleRules {
 public:
  // Gives the binary's separate debug file, or null. It is asked at most once.
  using DebugFileSource = std::function<std::shared_ptr<ElfFile>()>;

  // Null if the file is not 64-bit code for this architecture.
  static std::unique_ptr<ModuleRules> Open(SharedFd fd,
                                           DebugFileSource debug_file = {});

  const SharedFd& fd() const { return file_->fd(); }

  // Rows about `address`, usually its whole function. One of them holds it.
  RuleRows RowsAt(ElfAddress address, bool is_call = false,
                  FrameRecordCheck owns_frame_record = NoStackToCheck);
  // Where every register is, if the source of the rule says that much.
  std::optional<FrameState> StateAt(ElfAddress address, bool is_call);
  // Where the function that holds `address` begins, by the unwind tables.
  std::optional<ElfAddress> FunctionStart(ElfAddress address);
  // The code about `address` that .eh_frame does not cover. Empty unless it
  // lies between two functions that are covered, and so is no PLT or header.
  std::pair<ElfAddress, ElfAddress> UntabledRange(ElfAddress address);

 private:
  ModuleRules(std::unique_ptr<ElfFile> file, DebugFileSource debug_file);

  // A source either returns rows, or visits states.
  RuleRows Consult(ElfAddress address, bool is_call,
                   FrameRecordCheck owns_frame_record, StateVisitor visit);
  std::optional<RuleRows> CfiRows(std::optional<CfiTable>& table,
                                  ElfAddress address, RuleRow& gap,
                                  StateVisitor visit) const;
  RuleRows PltRows(ElfAddress address) const;
  RuleRows GoRows(ElfAddress address);
  RuleRows KnownCodeRows(ElfAddress address, const RuleRow& gap) const;
  std::optional<CfiTable>& debug_frame();

  std::unique_ptr<ElfFile> file_;
  DebugFileSource find_debug_file_;
  std::optional<CfiTable> eh_frame_;
  // These are read only once .eh_frame has had no answer.
  std::optional<std::unique_ptr<GoTable>> go_;
  std::shared_ptr<ElfFile> debug_file_;
  std::optional<std::optional<CfiTable>> debug_frame_;
  std::optional<UntabledCode> untabled_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TABLES_MODULE_RULES_H_
