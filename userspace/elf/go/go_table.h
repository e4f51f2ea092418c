#ifndef CAIRN_USERSPACE_ELF_GO_GO_TABLE_H_
#define CAIRN_USERSPACE_ELF_GO_GO_TABLE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "userspace/base/byte_reader.h"
#include "userspace/elf/elf_file.h"
#include "userspace/elf/go/go_module.h"
#include "userspace/elf/section_reader.h"
#include "userspace/elf/source_frame.h"

namespace cairn {

// From `start` up to `end`, the stack pointer is `delta` bytes below where it
// was at the function's entry.
struct GoStackRow {
  ElfAddress start;
  ElfAddress end;
  int32_t delta = 0;
};

struct GoFunction {
  std::string name;
  ElfAddress start;
  ElfAddress end;  // The next function's start, so padding is included.
  bool is_top_frame = false;          // TOPFRAME: it has no caller.
  bool writes_stack_pointer = false;  // SPWRITE: the rows may not hold.
  std::vector<GoStackRow> stack_rows;
};

// Reads the pclntab of a binary from Go 1.18 or later. That is the Go runtime's
// own table of function names, lines, inlined calls and frame sizes. Stripping
// leaves it in place, and it serves both symbolizing and unwinding. Only the
// blocks that a lookup touches are read, and they are cached until Forget. It
// may outlive its ElfFile. Not thread-safe.
class GoTable {
 public:
  // Null if the file is not Go's.
  static absl::StatusOr<std::unique_ptr<GoTable>> Open(const ElfFile& file);

  std::optional<GoFunction> FunctionAt(ElfAddress address);
  InlineChain ChainAt(ElfAddress address);
  // In order of address, without their rows.
  std::vector<GoFunction> Functions();

  // Whether a lookup has met data that makes no sense.
  bool damaged() const { return damaged_; }
  uint64_t resident_bytes() const { return file_.resident_bytes(); }
  // Gives back the memory of the blocks read so far.
  void Forget() { file_.Forget(); }

 private:
  struct Record;
  // Returns false to stop. The range counts from the function's start.
  using RowVisitor =
      absl::FunctionRef<bool(uint64_t start, uint64_t end, int32_t value)>;

  GoTable(const ElfFile& file, const GoModule& module);
  ByteReader At(ElfAddress address, uint64_t size);
  std::string TextAt(ElfAddress address);
  uint32_t StartOfFunction(uint64_t index);
  std::optional<Record> RecordAt(ElfAddress address);
  std::optional<Record> ReadRecord(uint64_t index);
  void ForEachRow(const Record& record, uint32_t table, RowVisitor visit);
  int32_t ValueAt(const Record& record, uint32_t table, uint64_t offset);
  SourceFrame FrameAt(const Record& record, uint64_t offset, uint32_t name,
                      int32_t start_line);

  GoModule module_;
  std::vector<Segment> segments_;
  SectionReader file_;
  bool damaged_ = false;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_GO_GO_TABLE_H_
