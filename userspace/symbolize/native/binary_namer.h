#ifndef CAIRN_USERSPACE_SYMBOLIZE_NATIVE_BINARY_NAMER_H_
#define CAIRN_USERSPACE_SYMBOLIZE_NATIVE_BINARY_NAMER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "userspace/base/errors.h"
#include "userspace/elf/dwarf_names/reader.h"
#include "userspace/elf/go/go_table.h"
#include "userspace/elf/stubs.h"
#include "userspace/elf/symbol_table.h"
#include "userspace/symbolize/code_names.h"
#include "userspace/symbolize/find/debug_finder.h"
#include "userspace/symbolize/native/folded_functions.h"
#include "userspace/symbolize/native/function_starts.h"
#include "userspace/symbolize/native/lookalikes.h"

namespace cairn {

// Turns offsets in one module (a program, a library, the vDSO, the kernel or a
// kernel module) into function names, lines and inlined calls. It asks Go's
// pclntab first, then DWARF, the symbol tables and the PLT. It reads no more of
// the files than the addresses call for.
//
// It keeps the files open, with their symbol tables and indexes, so that later
// calls are cheap. resident_bytes() and descriptors() tell its owner what that
// costs. Not thread-safe.
class BinaryNamer {
 public:
  using Visitor = absl::FunctionRef<void(size_t index, CodeNames)>;

  // `finder` outlives this. `warn` hears of damaged and missing files.
  BinaryNamer(const Module& module, ModuleFiles files, DebugFinder& finder,
              WarningSink warn);
  BinaryNamer(const BinaryNamer&) = delete;
  BinaryNamer& operator=(const BinaryNamer&) = delete;

  // Visits, in any order, each offset that lies in a segment. Many in one call
  // cost far less than one in each of many.
  void Name(absl::Span<const FileOffset> offsets, Visitor visit);

  // How offsets and addresses correspond in this module.
  const std::vector<Segment>& segments() const { return segments_; }
  // The start and end of the function at `address`, if Go's table or a symbol
  // with a size has them.
  std::optional<std::pair<ElfAddress, ElfAddress>> BoundsAt(ElfAddress address);

  // Has calls do more work, to save much more in later ones.
  void ExpectManyCalls() { expects_many_calls_ = true; }

  // What a namer of these files keeps at most, beside DWARF.
  static uint64_t BytesForSymbols(const ModuleFiles& files);
  // For the next calls. One that needs more goes on with symbols alone.
  void LimitDwarf(uint64_t bytes) { most_dwarf_bytes_ = bytes; }
  // Whether the last call went without it. During a call, whether it has by
  // now.
  bool has_given_up_dwarf() const {
    return has_given_up_dwarf_ || folded_.lacked_memory();
  }
  uint64_t dwarf_bytes() const { return dwarf_ ? dwarf_->resident_bytes() : 0; }
  // Until a call needs it again.
  void CloseDwarf() { dwarf_.reset(); }

  // If so, what it has read of them no longer fits what it would read.
  bool files_have_changed() const { return StampsOf(files_) != stamps_; }

  // What the names so far came from.
  const NameSources& sources() const { return sources_; }
  uint64_t resident_bytes() const;
  int descriptors() const;

 private:
  struct Table {
    SymbolTable symbols;
    std::string source;
    // If so, code after a symbol is no other function's until the next symbol.
    bool has_every_function;
  };
  struct TableSymbol {
    Table* table;
    Symbol symbol;
  };
  // An address to look up in DWARF.
  struct Question {
    ElfAddress address;
    std::optional<size_t> index;  // Of Name's offsets. None for a lookalike.
    bool has_lookalikes = false;  // So its name depends on their answers.
  };
  // Functions that may have been folded into another (see Lookalikes), by their
  // own start. Each has the start of the function that it looks like.
  using Suspects = std::multimap<ElfAddress, std::pair<Symbol, ElfAddress>>;

  std::string Describe(const char* part, const FoundFile& file) const;
  void AddTable(const ElfFile& file, SymbolTable::Kind kind,
                std::string source);
  void ReadTables();
  void FindSegments(const Module& module);
  void OpenGoTable();
  bool HasUsableDwarf() const;
  std::unique_ptr<dwarf::Reader> OpenDwarf(uint64_t most_bytes) const;
  std::optional<TableSymbol> SymbolAt(ElfAddress address);
  CodeNames NameStub(ElfAddress address);
  CodeNames NameSizeless(ElfAddress address);
  CodeNames NameFromSymbols(ElfAddress address,
                            const std::optional<TableSymbol>& found);
  // `chain` is DWARF's, and may be empty.
  CodeNames NameCode(ElfAddress address, InlineChain chain);
  void NameFromDwarf(std::vector<Question> questions, Visitor visit);
  Suspects AskAboutLookalikes(std::vector<Question>& questions);

  std::string module_path_;
  bool is_vdso_;
  bool in_kernel_;
  ModuleFiles files_;
  FileStamps stamps_;
  DebugFinder& finder_;
  WarningSink warn_;
  std::vector<Segment> segments_;
  std::vector<Table> tables_;  // The best first.
  bool holds_mini_debug_info_ = false;
  std::optional<std::vector<Stub>> stubs_;
  std::unique_ptr<GoTable> go_;
  std::unique_ptr<dwarf::Reader> dwarf_;
  uint64_t most_dwarf_bytes_ = UINT64_MAX;
  bool expects_many_calls_ = false;
  bool has_given_up_dwarf_ = false;
  bool has_used_dwarf_ = false;
  FoldedFunctions folded_;
  std::optional<Lookalikes> lookalikes_;
  // Set only during Name. What it reads is then freed, and need not count in
  // resident_bytes().
  FunctionStarts starts_{nullptr};
  NameSources sources_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_NATIVE_BINARY_NAMER_H_
