#ifndef CAIRN_USERSPACE_ELF_DWARF_NAMES_READER_H_
#define CAIRN_USERSPACE_ELF_DWARF_NAMES_READER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "userspace/elf/dwarf_names/file.h"
#include "userspace/elf/dwarf_names/known_windows.h"
#include "userspace/elf/dwarf_names/scopes.h"
#include "userspace/elf/elf_file.h"
#include "userspace/elf/source_frame.h"

namespace cairn::dwarf {

// Finds the source line of an address, and the chain of functions inlined
// there, in one binary's DWARF (versions 2 to 5). Unlike libdw, it reads and
// inflates only what the addresses lead to, knows zstd and .dwp files, and
// opens nothing by itself.
//
// It keeps an index from address ranges to compilation units, built on first
// use. Whatever is cheap to read again is freed every few megabytes, and at the
// end of Describe. It may outlive its ElfFiles. Not thread-safe.
class Reader {
 public:
  // Offers candidates for a split unit until `accept` returns true.
  using SplitFinder = std::function<void(
      const std::string& dwo_name, const std::string& compilation_dir,
      absl::FunctionRef<bool(const ElfFile&)> accept)>;
  using ChainVisitor = absl::FunctionRef<void(size_t index, InlineChain)>;

  // `alternate` is the dwz file, or null.
  Reader(const ElfFile& debug, const ElfFile* alternate, SplitFinder finder);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  // From now on it keeps about this much at most. A call that needs more stops,
  // and Describe then fails as ResourceExhausted, which ends this reader's use.
  void LimitMemory(uint64_t bytes) { most_bytes_ = bytes; }
  bool lacked_memory() const { return health_.memory.has_refused; }

  // For a reader that will be asked again and again. See KnownWindows.
  void RememberWindows() { remembers_windows_ = true; }

  // Visits, in any order, those of the ascending `addresses` that it knows. A
  // frame's name is the source's, and is empty where DWARF has none. An error
  // tells of damage or a missing file; the rest is visited all the same.
  absl::Status Describe(absl::Span<const ElfAddress> addresses,
                        ChainVisitor visit);

  // Visits every function that the file defines, also those whose code was
  // dropped. False if some are missing, because of damage, a missing split file
  // or because there are more than `max_bytes` of entries.
  bool ListFunctions(uint64_t max_bytes, Scopes::FunctionVisitor visit);

  uint64_t resident_bytes() const;
  bool holds_split_file() const { return split_ != nullptr; }

 private:
  struct UnitRange {
    uint64_t begin;
    uint64_t end;
    uint64_t unit;
  };

  void BeginCall(size_t addresses);
  void UpdateAllowance();
  void ReadAranges();
  void IndexUnits();
  std::vector<uint64_t> UnitsOf(absl::Span<const ElfAddress> addresses);
  std::unique_ptr<Unit> FindSplitUnit(Unit& skeleton);
  std::vector<uint64_t> BytesOfWindows(absl::Span<const uint64_t> addresses);
  void DescribeInUnit(uint64_t offset, absl::Span<const uint64_t> addresses,
                      ChainVisitor visit);
  void ForgetIfLarge();
  void ForgetBy(void (File::*forget)());

  Health health_;
  std::unique_ptr<File> alternate_;
  File main_;
  std::unique_ptr<File> split_;  // The last one used: a package serves again.
  SplitFinder finder_;
  std::string missing_split_;
  std::vector<UnitRange> ranges_;
  KnownWindows windows_;
  bool remembers_windows_ = false;
  bool has_read_aranges_ = false;
  bool has_indexed_units_ = false;
  uint64_t bytes_after_forgetting_ = 0;
  uint64_t most_bytes_ = UINT64_MAX;
};

}  // namespace cairn::dwarf

#endif  // CAIRN_USERSPACE_ELF_DWARF_NAMES_READER_H_
