#ifndef CAIRN_USERSPACE_ELF_SYMBOL_TABLE_H_
#define CAIRN_USERSPACE_ELF_SYMBOL_TABLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/elf/elf_file.h"
#include "userspace/elf/section_reader.h"

namespace cairn {

struct Symbol {
  absl::string_view name;  // Without its @VERSION. Holds until ForgetNames.
  ElfAddress start;
  uint64_t size = 0;
  bool is_local = false;
  bool is_weak = false;
  bool is_old_version = false;  // name@VERSION rather than name@@VERSION.
  bool is_indirect = false;     // An IFUNC: the code only picks the function.
  bool has_type = true;         // Otherwise it may be any label in assembly.
};

// Whether users know a function as `a` rather than as its alias `b`.
bool IsBetterAlias(const Symbol& a, const Symbol& b);

// The code symbols in a file's .symtab or .dynsym, for lookup by address or by
// name. It keeps a small entry for each, sorted by address. Names are read from
// the string table only when asked for, since a profile needs few of them. It
// may outlive its ElfFile. Not thread-safe.
class SymbolTable {
 public:
  enum class Kind { kFull, kDynamic };  // .symtab and .dynsym

  // Empty if the file has no such section. Of a kernel module, only the first
  // code section is read, since that alone is sure to lie at the module's base.
  static absl::StatusOr<SymbolTable> Read(const ElfFile& file, Kind kind);
  // The full table, or else the dynamic one.
  static absl::StatusOr<SymbolTable> Read(const ElfFile& file);

  // The most that Read would keep of this file's tables.
  static uint64_t MostBytesFor(const ElfFile& file);

  bool empty() const { return entries_.empty(); }
  uint64_t resident_bytes() const;
  // Gives back the memory of the names that have been read.
  void ForgetNames();

  // The best alias of the innermost symbol that covers `address`. A symbol
  // without a size covers its first byte, and only if nothing else does.
  std::optional<Symbol> Covering(ElfAddress address);

  // The last symbol without a size at or before `address`, unless a section or
  // a symbol with a size ends in between. Labels whose spelling shows that they
  // lie within a function, such as NASM's "function.loop", are passed over.
  std::optional<Symbol> SizelessBefore(ElfAddress address);
  // False once static functions have been stripped, as from every .dynsym.
  bool has_local_symbols() const { return has_local_symbols_; }

  // In address order. Static functions may share a name.
  std::vector<Symbol> Named(absl::string_view name);
  void ForEach(absl::FunctionRef<void(const Symbol&)> visit);
  // Those that start in [from, to) and have a size within these bounds. The
  // others' names are not read.
  void ForEachSized(ElfAddress from, ElfAddress to, uint64_t least_size,
                    uint64_t most_size,
                    absl::FunctionRef<void(const Symbol&)> visit);
  // Without their names, which are most of a table's size.
  void ForEachUpToSize(uint64_t most_size,
                       absl::FunctionRef<void(const Symbol&)> visit) const;

 private:
  struct Entry {
    ElfAddress start;
    uint32_t size;
    uint32_t name;
    // From `start` to the furthest end of this and all earlier entries.
    uint32_t reach;
    uint8_t info;
    bool is_hidden_version;
  };

  Symbol ToSymbol(const Entry& entry);
  static Symbol ToSymbol(const Entry& entry, absl::string_view name);
  void Index();

  std::vector<Entry> entries_;
  std::vector<ElfAddress> section_ends_;  // Of code, ascending.
  bool has_local_symbols_ = false;
  SectionReader names_;
  // By their place in `names_`, whose blocks would be a hundred times as large.
  absl::node_hash_map<uint32_t, std::string> read_names_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_SYMBOL_TABLE_H_
