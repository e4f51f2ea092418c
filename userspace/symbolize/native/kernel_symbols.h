#ifndef CAIRN_USERSPACE_SYMBOLIZE_NATIVE_KERNEL_SYMBOLS_H_
#define CAIRN_USERSPACE_SYMBOLIZE_NATIVE_KERNEL_SYMBOLS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "userspace/capture/kernel_symbol_query.h"
#include "userspace/profile/module.h"
#include "userspace/symbolize/code_names.h"

namespace cairn {

// Names addresses in the running kernel and its modules, and in no other build.
// Ask has the kernel look up one address, through a BPF program that is kept
// loaded. TableOf is the fallback: it parses all of /proc/kallsyms, which is
// slow, and keeps a table for the kernel and for each module. The file is read
// when first needed, and again for a module that was loaded since.
class KernelSymbols {
 public:
  // `root` is the folder that holds /proc and /sys.
  explicit KernelSymbols(std::string root = "") : root_(std::move(root)) {}

  // One module's symbols, by offset.
  class Table {
   public:
    CodeNames Name(FileOffset offset) const;

   private:
    friend class KernelSymbols;
    struct Entry {
      uint32_t offset;
      uint32_t name;  // Where its type letter and name start in `text_`.
    };

    void Add(uint64_t offset, char type, absl::string_view name);

    std::vector<Entry> entries_;
    std::string text_;
  };

  // Null unless that very build is running. Holds until the next call.
  const Table* TableOf(const Module& module);

  // The same names without a table. Nothing if the kernel cannot be asked, or
  // has no good answer; the caller should then try TableOf.
  std::optional<CodeNames> Ask(const Module& module, FileOffset offset);

  uint64_t resident_bytes() const;
  void Forget() { tables_.clear(); }

 private:
  struct RunningCore {
    BuildId build_id;
    uint64_t text = 0;
    std::unique_ptr<KernelSymbolQuery> query;
  };

  void Read();

  std::string root_;
  std::optional<RunningCore> core_;
  std::map<std::string, Table> tables_;  // By build ID.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_NATIVE_KERNEL_SYMBOLS_H_
