#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_RECORDED_BINARY_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_RECORDED_BINARY_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/errors.h"
#include "userspace/elf/elf_file.h"
#include "userspace/query/annotate/disassembler.h"
#include "userspace/symbolize/find/debug_finder.h"
#include "userspace/symbolize/native/binary_namer.h"
#include "userspace/unwind/tables/cfi_table.h"

namespace cairn {

// From the first address up to the second.
using AddressRange = std::pair<ElfAddress, ElfAddress>;

// The file that a module's code came from, with its debug files. It is of the
// very build that was recorded, by build ID and fingerprint: another build's
// instructions would look right and be wrong.
class RecordedBinary {
 public:
  // An error says why there is no such file, and what to do. `finder` outlives
  // the result.
  static absl::StatusOr<std::unique_ptr<RecordedBinary>> Open(
      const Module& module, DebugFinder& finder, const WarningSink& warn);

  const std::string& path() const { return binary_.path; }

  std::optional<ElfAddress> AddressOf(FileOffset offset) const;
  // By its symbol, Go's table or the unwind tables.
  std::optional<AddressRange> FunctionAt(ElfAddress address);
  absl::StatusOr<std::vector<Disassembled>> InstructionsIn(AddressRange range);
  // One for each address.
  std::vector<CodeNames> NamesAt(const std::vector<ElfAddress>& addresses);
  // One for each instruction: the function that it calls or jumps to, printable
  // and as views spell it. Empty if the file does not say.
  std::vector<std::string> NameTargets(
      const std::vector<Disassembled>& instructions);

 private:
  RecordedBinary(const Module& module, ModuleFiles files, DebugFinder& finder,
                 const WarningSink& warn);
  std::string NameOfTarget(ElfAddress target, const CodeNames& names);

  std::string module_name_;
  FoundFile binary_;
  BinaryNamer namer_;
  std::optional<CfiTable> eh_frame_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_RECORDED_BINARY_H_
