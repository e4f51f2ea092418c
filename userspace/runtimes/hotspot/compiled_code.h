#ifndef CAIRN_USERSPACE_RUNTIMES_HOTSPOT_COMPILED_CODE_H_
#define CAIRN_USERSPACE_RUNTIMES_HOTSPOT_COMPILED_CODE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "userspace/runtimes/hotspot/layout.h"
#include "userspace/runtimes/vm/native_vm_walk.h"

namespace cairn::hotspot {

// A method, or one that was inlined into it, at some instruction.
struct Scope {
  uint32_t method_index;  // 0 for the compiled method itself.
  int32_t bytecode_index;
};

// A copy of the tables that say which methods a compiled method's instructions
// belong to. HotSpot fills them for its own needs, so they have an entry only
// for each call and each poll for a safepoint.
class CompiledCode {
 public:
  // Of the blob that `walk` has just read.
  CompiledCode(const Layout& layout, NativeVmWalk& walk);

  // The address of the entry that an interrupted thread comes to next. That is
  // often not the next in memory, which may be another inlined method's.
  std::optional<uint64_t> EntryAhead(uint64_t address,
                                     ProcessMemory& memory) const;
  // Innermost first, by the first entry from `address`. Empty if there is none.
  void ScopesAt(const Layout& layout, uint64_t address,
                std::vector<Scope>& scopes) const;
  // The address of a scope's Method.
  uint64_t MethodAt(uint32_t index, ProcessMemory& memory) const;
  size_t bytes() const {
    return entries_.size() * sizeof(Entry) + scopes_.size();
  }

 private:
  struct Entry {
    int32_t code_offset;
    uint32_t scope;
  };

  // Null past the last one.
  const Entry* EntryFrom(uint64_t address) const;

  cairn_code_range code_;
  uint64_t method_;
  uint64_t metadata_ = 0;
  std::vector<Entry> entries_;
  std::string scopes_;
};

}  // namespace cairn::hotspot

#endif  // CAIRN_USERSPACE_RUNTIMES_HOTSPOT_COMPILED_CODE_H_
