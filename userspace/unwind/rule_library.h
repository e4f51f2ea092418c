#ifndef CAIRN_USERSPACE_UNWIND_RULE_LIBRARY_H_
#define CAIRN_USERSPACE_UNWIND_RULE_LIBRARY_H_

#include <cstdint>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "cairn/rule_tables.h"
#include "userspace/modules/binary_store.h"
#include "userspace/process/address_space.h"
#include "userspace/unwind/module_rules.h"
#include "userspace/unwind/rule_cache.h"

namespace cairn {

// The rules learned so far, by file and for all processes. Mappings passed in
// are resolved, and `tid` is a thread of their process. Not thread-safe.
class RuleLibrary {
 public:
  RuleLibrary(BinaryStore& binaries, cairn_rule_cache& shared)
      : binaries_(binaries), cache_(shared) {}

  // `mapping` as BPF is to know it.
  cairn_mapping Describe(const Mapping& mapping, uint32_t tid);

  // The rule at `address`. BPF learns it too, and those about it.
  cairn_rule RuleAt(const Mapping& mapping, RuntimeAddress address,
                    uint32_t tid);

  // 8 bytes of the mapping's file, at `address`.
  bool ReadCode(const Mapping& mapping, RuntimeAddress address, uint32_t tid,
                uint64_t* bytes);

  // Once this holds, nothing more can be learned until Clear, which voids all
  // that Describe has returned.
  bool is_exhausted() const;
  void Clear();

  uint32_t EndEpoch() { return cache_.EndEpoch(); }

  // Lets go of what belongs to binaries that are gone.
  void Sweep();

 private:
  struct Entry {
    std::weak_ptr<Binary> binary;
    uint64_t code_address = 0;  // Of file offset 0.
    uint64_t size = 0;          // 0 if the file could not be read.
    std::unique_ptr<ModuleRules> rules;
    bool is_foreign = false;  // Not 64-bit ELF for this machine.
    uint64_t last_use = 0;
  };

  Entry& EntryOf(const Mapping& mapping, uint32_t tid);
  ModuleRules* RulesOf(Entry& entry, const Mapping& mapping, uint32_t tid);
  cairn_rule Learn(const Entry& entry, const Module& module, FileOffset offset);

  BinaryStore& binaries_;
  RuleCache cache_;
  absl::flat_hash_map<const Binary*, Entry> entries_;
  uint64_t next_code_address_ = 0;
  uint64_t uses_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_RULE_LIBRARY_H_
